#include "core/config/loader.h"
#include "core/encoders/opening.h"
#include "core/families/wan/flow.h"
#include "core/train/learner.h"
#include "tests/support/ranks.h"
#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

Settings wan_settings(const std::vector<std::string>& overrides) {
  ConfigReading reading = read_config({"model: {family: wan, path: /}\ndata: {path: /}", "./", overrides},
                                      all_families().catalog);
  throw_problems(reading.problems);
  return reading.settings;
}

/// The stored noise, and one place among the expert's levels for all clips.
struct StoredDraws : Draws {
  StoredDraws(Tensor given, double share) : noise(std::move(given)), place(share) {}
  Tensor normal(const DrawKey& /*key*/, const std::vector<int64_t>& /*counts*/) const override {
    return noise.flatten();
  }
  Tensor uniform(const DrawKey& /*key*/, int64_t examples) const override {
    return at::full({examples}, place);
  }
  Tensor noise;
  double place;
};

/// Keeps what the stages hand to the last.
class WatchedFlow : public wan::FlowMethod {
 public:
  using FlowMethod::FlowMethod;
  mutable TensorMap seen;

 protected:
  Tensor loss(const Work& work, const Turn& turn, double share) const override {
    seen = {{"latents", work.clean},
            {"noised", work.noised},
            {"pred", work.velocity},
            {"condition", work.conditioning.opening},
            {"first_frame_latents", work.clean.narrow(2, 0, 1)},
            {"index", work.indices}};
    return FlowMethod::loss(work, turn, share);
  }
};

Batch clip_batch(const wan::WanModel& model, const std::string& clips) {
  const at::NoGradGuard no_gradients;
  Batch batch;
  for (const Tensor& levels : wan_case(clips).unbind()) {
    Example example = {.caption = reference_cases("wan")["text"]["prompts"][batch.examples.size()]};
    if (model.part(kAutoencoder).policy.trained) {
      example.levels = levels;
    } else {
      example.latent = model.autoencoder().latent_of(levels);
      if (model.first_frame() == FirstFrame::Required)
        example.opening =
            model.autoencoder()
                .encode(opening_clip(to_signed_unit(levels.select(1, 0)), levels.size(1)).unsqueeze(0))[0]
                .cpu();
    }
    batch.examples.push_back(example);
  }
  return batch;
}

/// Returns how many stored gradients it compared.
int expect_gradients(Module& module, const std::string& prefix, double norm) {
  int compared = 0;
  double squares = 0;
  for (const auto& [name, weight] : weights_of(module)) {
    if (weight.grad().defined()) squares += weight.grad().square().sum().item<double>();
    if (!reference_tensors("wan").contains(prefix + name)) continue;
    const Tensor& expected = wan_case(prefix + name);
    EXPECT_LT(((weight.grad().cpu() - expected).norm() / expected.norm()).item<double>(), 1e-3) << name;
    ++compared;
  }
  EXPECT_NEAR(std::sqrt(squares), norm, 1e-4 * norm) << prefix;
  return compared;
}

void expect_training_case(const std::string& name, const std::vector<std::string>& overrides,
                          at::Device device) {
  SCOPED_TRACE(name);
  const Json& expected = reference_cases("wan")["train"][name];
  const std::string prefix = cat("train.", name, ".");
  ModelSource source = open_wan(expected["model"]);
  if (name == "t2v_all") {  // one expert on all levels
    source.weights[kPredictor] = source.weights.at(wan::kLowExpert);
    source.description.network.erase("boundary");
  }
  const auto model = load_wan(source, {device, at::kFloat, true});
  const Settings settings = wan_settings(overrides);
  model->make_method(settings, {});
  if (model->has_part(kTextEncoder))
    load_weights(*model->part(kTextEncoder).module,
                 wan::pretrained_encoders(source.description, {}).at(kTextEncoder), {device}, "the fixture");
  for (const Part& part : model->trained_parts()) {
    for (const auto& [key, parameter] : part.module->parameters())
      parameter->value.requires_grad_(!parameter->is_buffer);
  }

  WatchedFlow method(*model, settings);
  const auto [expert, indices] = method.turns().at(0);
  const double place = (expected["index"].get<double>() - indices[0].item<double>() + 0.5) /
                       static_cast<double>(indices.numel());
  const StoredDraws draws(wan_case(prefix + "noise"), place);
  const Batch batch = clip_batch(*model, expected["clip"]);
  StepRecord record;
  StepContext context(batch, 1, 1, draws, model->compute().pass(), record);
  method.accumulate(batch, context);

  EXPECT_EQ(method.seen["index"][0].item<int64_t>(), expected["index"]);
  for (const auto& [key, tensor] : method.seen) {
    if (!reference_tensors("wan").contains(prefix + key)) continue;
    EXPECT_TRUE(is_near(tensor, wan_case(prefix + key), kWanTolerance)) << key;
  }
  for (const char* key : {"loss", "mse"})
    EXPECT_NEAR(record.metrics.at(key).item<double>(), expected[key], 1e-4 * expected[key].get<double>())
        << key;
  EXPECT_NEAR(record.noise_levels[0][0].item<double>(), expected["sigma"], 1e-6);
  EXPECT_EQ(expect_gradients(*model->part(expert.role).module, prefix + "grad.", expected["grad_norm"]), 11);
  if (name != "t2v_all") return;
  EXPECT_EQ(expect_gradients(model->autoencoder(), prefix + "grad_ae.", expected["grad_norm_ae"]), 3);
  EXPECT_EQ(
      expect_gradients(*model->part(kTextEncoder).module, prefix + "grad_text.", expected["grad_norm_text"]),
      2);
}

TEST_P(Wan, TrainingStepsHaveTheUpstreamLossesAndGradients) {
  expect_training_case("t2v_high", {"method.experts=high"}, device());
  expect_training_case("t2v_low", {"method.experts=low"}, device());
  expect_training_case("i2v_high", {"method.experts=high"}, device());
  expect_training_case("ti2v_keep", {"method.first_frame=keep"}, device());
  expect_training_case("ti2v_skip", {}, device());
  expect_training_case("t2v_all",
                       {"method.train_encoders=ae,text_encoder", "method.shift=3",
                        "method.extra_one_step=false", "method.sigma_min=" + Json(0.003 / 1.002).dump()},
                       device());
}

Batch random_clips(int64_t count, const Shape& shape, int64_t first = 0) {
  Batch batch = {.first_position = first};
  for (int64_t at = first; at < first + count; ++at)
    batch.examples.push_back({.latent = at::arange(element_count(shape).value()).view(shape).add(at).sin(),
                              .caption = cat("clip ", at)});
  return batch;
}

TEST_P(Wan, ExpertsTakeTurnsAndTheIdleOneLeavesTheDevice) {
  const auto model = model_of("model");
  Learner learner(*model, model->make_method(wan_settings({}), {}), {}, {});
  const auto output_of = [&](const std::string& role) {
    return weights_of(*model->part(role).module).at("proj_out.weight");
  };
  std::map<std::string, int> steps;
  for (int64_t step = 1; step <= 8; ++step) {
    const bool is_high = learner.method().trains(kPredictor, step);
    const auto [busy, idle] =
        is_high ? std::pair(kPredictor, wan::kLowExpert) : std::pair(wan::kLowExpert, kPredictor);
    const Tensor busy_before = output_of(busy).cpu().clone();
    const Tensor idle_before = output_of(idle).cpu().clone();
    const StepResult result = learner.train({random_clips(2, {16, 2, 2, 2})}, step, 1e-3, SeededDraws(1));
    ++steps[busy];
    EXPECT_FALSE(is_near(output_of(busy), busy_before, 0));
    EXPECT_TRUE(is_near(output_of(idle), idle_before, 0));
    for (const float level : result.noise_levels) EXPECT_EQ(level >= 0.875, is_high);
    EXPECT_EQ(result.metrics.at(is_high ? "loss_high" : "loss_low"), result.metrics.at("loss"));
    EXPECT_EQ(result.metrics.count(is_high ? "loss_low" : "loss_high"), 0);
    const std::vector<double>& by_frame = result.series.at("loss_by_frame");
    EXPECT_NEAR((by_frame.at(0) + by_frame.at(1)) / 2, result.metrics.at("mse"), 1e-5);
    for (const StateFile& file : learner.state_files()) {
      const bool is_idle = file.name.string().find(wan::kLowExpert) == std::string::npos ? !is_high : is_high;
      for (const auto& [name, tensor] : file.pieces)
        ASSERT_EQ(tensor.get().device().type(), is_idle ? at::kCPU : GetParam()) << file.name << " " << name;
    }
  }
  EXPECT_EQ(steps.size(), 2);
  EXPECT_TRUE(learner.is_sound());
  auto both = learner.measure({random_clips(2, {16, 2, 2, 2})}, 0, SeededDraws(1)).metrics;
  EXPECT_NEAR(both["loss"], 0.417 * both["loss_high"] + 0.583 * both["loss_low"], 1e-5);
}

TEST(WanFlow, EachExpertGetsItsShareOfTheSteps) {
  const auto model = load_wan(open_wan("model"));
  const wan::FlowMethod method(*model, wan_settings({}));
  int high = 0;
  for (int64_t step = 1; step <= 4000; ++step) high += method.trains(kPredictor, step) ? 1 : 0;
  EXPECT_NEAR(high / 4000.0, 0.417, 0.025);
  EXPECT_THAT(
      refusal_of([&] { const wan::FlowMethod none(*model, wan_settings({"method.index_range=0.5,1"})); }),
      HasSubstr("method.index_range leaves the high-noise expert no noise level"));
}

TEST(WanFlow, ATrainedTextEncoderHasDropoutOnlyWhileItTrains) {
  const auto model = load_wan(open_wan("model"));
  auto method = model->make_method(wan_settings({"method.train_encoders=text_encoder"}), {});
  load_weights(*model->part(kTextEncoder).module,
               wan::pretrained_encoders(model->description(), {}).at(kTextEncoder), {}, "the fixture");
  const Learner learner(*model, std::move(method), {}, {});
  const auto states = [&] {
    Pass pass;
    return model->encode_text(reference_cases("wan")["text"]["prompts"], pass, {1, 2});
  };
  EXPECT_TRUE(is_near(states(), wan_case("text.context"), 2e-5));
  model->set_training(true);
  EXPECT_FALSE(is_near(states(), wan_case("text.context"), 0.1));
  model->freeze(kTextEncoder);
  EXPECT_TRUE(is_near(states(), wan_case("text.context"), 2e-5));
}

/// Losses, gradient norms and the like over three steps on four clips.
std::vector<double> figures_on(int64_t ranks, int64_t sequence_ranks, int64_t group_size, const Shape& clip) {
  const Settings settings = wan_settings({"method.picture_share=0.5"});
  const ModelSource source = open_wan("model_ti2v");
  std::vector<double> figures;
  run_ranks(ranks, [&](const std::shared_ptr<World>& world, at::Device device) {
    world->share_examples(sequence_ranks);
    const auto model = load_wan(source, {device, at::kFloat, group_size > 1, world});
    const Mesh& mesh = world->mesh(group_size, device);
    load_weights(*model->part(kPredictor).module, source.weights.at(kPredictor),
                 {device, at::kFloat, mesh.shard.piece()}, "the fixture");
    model->spread(kPredictor, {mesh, true});
    Learner learner(*model, model->make_method(settings, {}), {.epsilon = 1e-6}, {});
    const int64_t count = 4 / world->data_share().count;
    for (int64_t step = 1; step <= 3; ++step) {
      StepResult result = learner.train({random_clips(count, clip, count * world->data_share().index)}, step,
                                        1e-3, SeededDraws(1));
      if (!world->is_leader()) continue;
      figures.insert(figures.end(), {result.metrics["loss"], result.metrics["grad_norm"],
                                     result.series["loss_by_frame"].back()});
      figures.insert(figures.end(), result.example_losses.begin(), result.example_losses.end());
    }
  });
  return figures;
}

TEST(WanSequences, RanksThatShareClipsTrainAsOneDoes) {
  // Frames of nine tokens do not divide evenly, and those of one leave a rank with only padding.
  for (const Shape& clip : {Shape{48, 2, 6, 6}, Shape{48, 3, 2, 2}}) {
    const std::vector<double> alone = figures_on(1, 1, 1, clip);
    for (const auto& [ranks, group_size] : {std::pair(2, 1), std::pair(4, 4)}) {
      const std::vector<double> shared = figures_on(ranks, 2, group_size, clip);
      ASSERT_EQ(shared.size(), alone.size());
      for (size_t at = 0; at < alone.size(); ++at)
        EXPECT_NEAR(shared[at], alone[at], 1e-4 * alone[at]) << ranks << " ranks, " << at;
    }
  }
}

}  // namespace
}  // namespace calotype::test
