#include "core/formats/torch_archive.h"
#include "core/train/learner.h"
#include "core/train/schedule.h"
#include "tests/grn/fixture.h"

namespace calotype::test {
namespace {

/// The draws that the authors' trainers made, for one batch of the class network or for the text network's
/// pack.
class AuthorsDraws : public Draws {
 public:
  AuthorsDraws(std::string name, int64_t values) : name_(std::move(name)), values_(values) {}

  Tensor normal(const DrawKey& key, const std::vector<int64_t>& /*counts*/) const override {
    return at::cat(stored(key, "normal"));
  }
  Tensor uniform(const DrawKey& key, int64_t examples) const override {
    if (key.purpose == "class dropout") return grn_case(name_ + ".drop_u");
    return (at::arange(examples) != 1).to(at::kFloat);  // the second has a first frame
  }
  Tensor uniforms(const DrawKey& key, const std::vector<int64_t>& /*counts*/) const override {
    Tensors draws = stored(key, key.purpose == "noise" ? "noise" : "keep_u");
    for (Tensor& draw : draws) draw = by_token(name_ == "text_train" ? draw.unsqueeze(0) : draw).flatten();
    return key.purpose == "noise" ? (at::cat(draws) + 0.5) / values_ : at::cat(draws);
  }

 private:
  Tensors stored(const DrawKey& key, const std::string& what) const {
    if (name_ != "text_train") return {grn_case(cat(name_, ".", what))};
    const auto of = [&](int sample) {
      return grn_case(cat(name_, ".it", key.step, ".s", sample, ".", what));
    };
    return {of(0), of(1), of(2)};
  }

  std::string name_;
  int64_t values_;
};

Settings grn_settings_with(const Json& values) {
  const Catalog& catalog = all_families().catalog;
  Settings settings(make_schema(catalog, *catalog.find(grn::kGrn)), "the test");
  for (const auto& [key, value] : values.items()) settings.resolve(key, value);
  return settings;
}

class GrnTraining : public Grn {
 protected:
  /// Each stored tensor whose name starts with `prefix`, against the model's weight or its gradient.
  static void expect_weights(const Model& model, const std::string& prefix, int expected_count) {
    const TensorMap weights = weights_of(*model.part(kPredictor).module);
    int count = 0;
    for (const auto& [name, expected] : reference_tensors("grn")) {
      if (!name.starts_with(prefix)) continue;
      const Tensor& weight = weights.at(name.substr(prefix.size()));
      const double largest = expected.abs().max().item<double>();
      prefix.ends_with("grad.") ? expect_case(weight.grad() / largest, expected / largest, 1e-4, name)
                                : expect_case(weight, name, 1e-5);
      ++count;
    }
    EXPECT_EQ(count, expected_count) << prefix;
  }

  static void expect_number(double actual, double expected, double tolerance, const std::string& name) {
    expect_case(at::scalar_tensor(actual, at::kDouble), at::scalar_tensor(expected, at::kDouble), tolerance,
                name);
  }

  static void back_propagate(Model& model, const Settings& settings, const Batch& batch, const Draws& draws) {
    for (const auto& [name, weight] : weights_of(*model.part(kPredictor).module)) weight.requires_grad_();
    StepRecord record;
    StepContext context(batch, 1, 1, draws, model.compute().pass(), record);
    model.make_method(settings, {})->accumulate(batch, context);
  }

  static Batch stored_pack(const grn::TextModel& model) {
    const Tensor cached =
        model.codec().latents_of(by_token(grn_case("text_train.s2.bits").unsqueeze(0)).unsqueeze(0));
    Batch pack{{{.latent = model.autoencoder().latent_of(grn_case("text_train.s0.pixels")),
                 .caption = "a blue bird in the garden"},
                {.latent = model.autoencoder().latent_of(grn_case("text_train.s1.pixels")),
                 .caption = "two kites fly above the quiet beach at dawn"},
                {.latent = cached.reshape({3, 2, 4, 3})}}};
    for (const int sample : {0, 1})
      expect_case(pack.examples[sample].latent, cat("text_train.s", sample, ".latent"), 1e-4);
    return pack;
  }

  const Settings text_settings_ = grn_settings_with({{"method.share_mean", -1.3},
                                                     {"method.share_std", 1.3},
                                                     {"method.share_shift", 2.0},
                                                     {"method.picture_share", 0.5}});
};

INSTANTIATE_TEST_SUITE_P(On, GrnTraining, testing::ValuesIn(devices_to_test()), device_test_name);

TEST_P(GrnTraining, AStepOfTheClassNetworkMatchesTheAuthors) {
  for (const std::string name : {"class_ind_train", "class_bit_train"}) {
    const Json& stored = grn_settings(name);
    ModelSource source = open_grn(stored["checkpoint"]);
    const TorchArchive archive = read_torch_archive(source.path);
    source.weights[kPredictor] = archive.groups.at("model");
    const Settings settings =
        grn_settings_with({{"method.class_dropout", stored["label_drop_prob"]}, {"data.resolution", 64}});
    auto model = load_grn<grn::ClassModel>(source, {device(), at::kFloat, /*recompute=*/true});
    const AuthorsDraws draws(name, model->codec().values());
    Batch batch;
    for (int64_t at = 0; at < 2; ++at) {
      batch.examples.push_back({.label = grn_case(name + ".labels")[at].item<int64_t>(),
                                .latent = model->autoencoder().latent_of(grn_case(name + ".pixels")[at])});
      EXPECT_TRUE(is_near(model->codec().digits_of(grn::tokens_of(batch.examples[at].latent)),
                          by_token(grn_case(name + ".digits").narrow(0, at, 1)), 0));
    }
    Pass pass = model->compute().pass();
    const Tensor logits = model->network().forward(by_token(grn_case(name + ".z")).to(device()),
                                                   grn_case(name + ".p").to(device()),
                                                   grn_case(name + ".labels_used").to(device()), pass);
    expect_case(logits.unflatten(0, {2, 4, 4}).permute({0, 3, 4, 1, 2}), name + ".logits", 1e-4);
    back_propagate(*model, settings, batch, draws);
    expect_weights(*model, name + ".grad.", 9);

    // The authors keep two averages, and we keep one: each of theirs in turn.
    for (const std::string which : {"1", "2"}) {
      model = load_grn<grn::ClassModel>(source, {device()});
      Learner learner(*model, model->make_method(settings, {}),
                      {.betas = stored["betas"], .weight_decay = 0, .clip_norm = stored["clip_grad_norm"]},
                      {.decay = stored["ema_decay" + which], .warmup = false});
      const std::vector<StateFile> state = learner.state_files();
      for (const auto& [key, average] : state.at(2).pieces)
        average.set(load_tensor(archive.groups.at("model_ema" + which).at(key)));
      StepResult result = learner.train({batch}, 1, stored["lr"], draws);
      expect_number(result.metrics["loss"], stored["loss"], 1e-5, name + ".loss");
      expect_number(result.metrics["grad_norm"] / grn_case(name + ".grad_norm").item<double>(), 1, 1e-4,
                    name + ".grad_norm");
      expect_case(1 - at::tensor(result.noise_levels), name + ".p", 1e-6);
      const Tensor counts = 2 * at::tensor(result.series["samples_by_share"]);
      expect_case(counts, name + ".bin_count", 0);
      expect_case(at::tensor(result.series["accuracy_by_share"]).nan_to_num() * counts, name + ".bin_acc_sum",
                  1e-4);
      EXPECT_NEAR(at::tensor(result.series["copying_by_share"]).nan_to_num().dot(counts).item<double>() / 2,
                  (grn_case(name + ".z") == grn_case(name + ".digits")).mean(at::kDouble).item<double>(),
                  1e-6);
      expect_weights(*model, name + ".after.", 2);
      learner.with_averages([&] { expect_weights(*model, cat(name, ".ema", which, "."), 2); });
    }
  }
}

TEST_P(GrnTraining, TheTextNetworksGradientsMatchTheAuthors) {
  for (const bool recompute : {false, true}) {
    const auto model = load_grn<grn::TextModel>(open_grn(kGrnTextFile), {device(), at::kFloat, recompute});
    back_propagate(*model, text_settings_, stored_pack(*model), AuthorsDraws("text_train", 2));
    expect_weights(*model, "text_train.it1.grad.", 9);
  }
}

TEST_P(GrnTraining, ThreeStepsOfTheTextNetworkMatchTheAuthors) {
  const Json& stored = grn_settings("text_train");
  const auto model = load_grn<grn::TextModel>(open_grn(kGrnTextFile), {device()});
  Settings defaults =
      grn_settings_with({{"model.preset", "2B"}, {"optimizer.warmup_steps", stored["wp_it"]}});
  grn::spec().apply_defaults(defaults);
  defaults.resolve("optimizer.learning_rate", stored["tlr"]);
  const auto optimizer = defaults.section<OptimizerConfig>("optimizer");
  std::vector<std::string> spared;
  for (const NamedParameter& named : model->part(kPredictor).module->parameters()) {
    if (std::ranges::any_of(optimizer.no_decay,
                            [&](const std::string& pattern) { return matches_pattern(named.name, pattern); }))
      spared.push_back(named.name);
  }
  EXPECT_THAT(spared, testing::UnorderedElementsAreArray(stored["no_decay"].get<std::vector<std::string>>()));

  Learner learner(*model, model->make_method(text_settings_, {}), optimizer,
                  {.decay = stored["model_ema_decay"], .warmup = false});
  const Batch pack = stored_pack(*model);
  for (int step = 1; step <= 3; ++step) {
    const std::string name = cat("text_train.it", step);
    const double rate = learning_rate_at(optimizer, step, 100);
    EXPECT_DOUBLE_EQ(rate, stored["lr"][step - 1]);
    StepResult result = learner.train({pack}, step, rate, AuthorsDraws("text_train", 2));
    const Json& logged = stored["logged"][step - 1];
    expect_number(result.metrics["loss"], logged["Overall/train_loss"], 1e-5, name + ".loss");
    expect_number(100 * result.metrics["accuracy"], logged["Overall/train_acc"], 1e-4, name + ".accuracy");
    expect_number(result.metrics["grad_norm"] / logged["Overall/grad_norm_t"].get<double>(), 1, 1e-4,
                  name + ".grad_norm");
    expect_case(1 - at::tensor(result.noise_levels), name + ".p", 1e-6);
    Tensors losses = grn_case(name + ".token_loss").split_with_sizes({15, 12, 24});
    for (Tensor& loss : losses) loss = loss.mean();
    expect_case(at::tensor(result.example_losses), at::stack(losses), 1e-5, name + ".sample_losses");
    EXPECT_NEAR(result.metrics["loss_images"], losses[0].item<double>(), 1e-5);
    EXPECT_NEAR(result.metrics["loss_videos"],
                ((losses[1] + std::sqrt(2) * losses[2]) / (1 + std::sqrt(2))).item<double>(), 1e-5);
    for (int bin = 0; bin < 10; ++bin) {
      const std::string key = cat("/t00.0s/signal_0.", bin, "_", format_fixed(0.1 * (bin + 1), 1));
      EXPECT_NEAR(3 * result.series["samples_by_share"][bin], logged.value("Details/Num" + key, 0.0), 1e-6);
      if (!logged.contains("Details/Acc" + key)) continue;
      EXPECT_NEAR(100 * result.series["accuracy_by_share"][bin], logged["Details/Acc" + key], 1e-4);
    }
  }
  expect_weights(*model, "text_train.after.", 4);
  learner.with_averages([&] { expect_weights(*model, "text_train.ema.", 4); });
}

TEST_P(GrnTraining, AccumulatingUnevenPacksEqualsOneLargePack) {
  const auto train = [&](bool in_two) {
    const auto model = load_grn<grn::TextModel>(open_grn(kGrnTextFile), {device()});
    Settings settings = text_settings_;
    settings.resolve("method.picture_share", 1.0);
    const std::vector<Example> all = stored_pack(*model).examples;
    const std::vector<Batch> batches =
        in_two ? std::vector<Batch>{{{all[0], all[1]}, 0}, {{all[2]}, 2}} : std::vector<Batch>{{all}};
    return Learner(*model, model->make_method(settings, {}), {}, {}).train(batches, 1, 1e-3, SeededDraws(5));
  };
  const StepResult at_once = train(false);
  const StepResult in_two = train(true);
  ASSERT_EQ(at_once.metrics.size(), 7);
  for (const auto& [name, value] : at_once.metrics)
    EXPECT_NEAR(in_two.metrics.at(name), value, 1e-5 * value) << name;
}

TEST_P(GrnTraining, AMaskWeighsEachTokensLoss) {
  const auto losses_with = [&](const Tensor& mask) {
    const auto model = load_grn<grn::TextModel>(open_grn(kGrnTextFile), {device()});
    Batch pack = stored_pack(*model);
    pack.examples[2].mask = mask;
    return Learner(*model, model->make_method(text_settings_, {}), {}, {})
        .measure({pack}, 1, SeededDraws(5))
        .example_losses;
  };
  const std::vector<float> plain = losses_with({});
  const std::vector<float> left = losses_with(at::ones({4, 3}).tril());
  EXPECT_FLOAT_EQ(left[1], plain[1]);
  EXPECT_NEAR(left[2] + losses_with(at::ones({4, 3}).triu(1))[2], plain[2], 1e-5);
}

TEST(GrnWarmUp, ReachesThePeakThatTheAuthorsMiss) {
  const Json& trace = grn_settings("loop_trace");
  const OptimizerConfig optimizer{
      .learning_rate = trace["tlr"], .warmup_steps = trace["wp_it"], .warmup_fraction = trace["wp0"]};
  for (int step = 1; step <= 8; ++step) {
    EXPECT_DOUBLE_EQ(learning_rate_at(optimizer, step, 8), step < optimizer.warmup_steps
                                                               ? trace["iterations"][step - 1]["optimizer_lr"]
                                                               : trace["tlr"]);
  }
}

}  // namespace
}  // namespace calotype::test
