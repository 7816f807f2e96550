#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include "core/config/loader.h"
#include "core/families/registry.h"
#include "core/families/sana/flow.h"
#include "core/formats/weights.h"
#include "core/train/learner.h"
#include "tests/sana/fixture.h"

namespace calotype::test {
namespace {

/// A case's stored draws, under the purposes for which the methods ask.
class CaseDraws : public Draws {
 public:
  explicit CaseDraws(const std::string& name) {
    const auto take = [&](const char* purpose, const std::string& stored) {
      if (reference_tensors("sana").contains(cat(name, ".", stored)))
        values_[purpose] = sana_case(cat(name, ".", stored));
    };
    const Json& settings = reference_cases("sana")[name];
    if (!settings.contains("phase")) {
      take("noise", "noise");
      const Tensor& places = sana_case(name + ".u");
      values_["time"] = settings["time_law"] == "uniform" ? places : places.logit();
      return;
    }
    const bool is_generator = settings["phase"] == "G";
    take("noise", "draw.noise");
    take("angle", "draw.n_t");
    take("guidance", is_generator ? "draw.w" : "draw.w2");
    values_["guidance"] = ((values_["guidance"] - 4) * 2 + 0.5) / 3;  // its place among 4, 4.5 and 5
    take("judged angle", is_generator ? "draw.n_t2" : "draw.n_t");
    take("judged noise", settings["max_time"] == true ? "draw.noise2" : "draw.noise");
    take("max time", "draw.u_max");
    take("critic angle", "draw.n_tD");
    take("fake noise", is_generator ? "draw.noise_D" : "draw.noise_fake");
    take("real noise", "draw.noise_real");
    take("misaligned angle", "draw.n_tM");
    take("misaligned noise", "draw.noise_M");
  }

  Tensor normal(const DrawKey& key, const std::vector<int64_t>& counts) const override {
    return uniform(key, std::ssize(counts));
  }
  Tensor uniform(const DrawKey& key, int64_t examples) const override {
    return values_.at(std::string(key.purpose)).narrow(0, key.first_position, examples).flatten();
  }

 private:
  TensorMap values_;
};

Batch case_batch(const std::string& name, const Autoencoder& autoencoder) {
  Batch batch;
  for (const int64_t index : reference_cases("sana")[name]["images"].get<Shape>()) {
    batch.examples.push_back({.latent = autoencoder.latent_of(sana_case("train.images_u8")[index]),
                              .caption = reference_cases("sana")["train"]["prompts"][index]});
  }
  return batch;
}

/// Every stored gradient of the case, and the norm of every other.
void expect_gradients(const std::string& name, const std::vector<Module*>& modules) {
  const Json& norms = reference_cases("sana")[name]["grad_norms"];
  size_t seen = 0;
  Tensors all;
  for (Module* module : modules) {
    for (const auto& [parameter, weight] : weights_of(*module)) {
      if (!weight.requires_grad()) continue;
      ++seen;
      ASSERT_TRUE(weight.grad().defined()) << parameter;
      all.push_back(weight.grad().norm());
      const double norm = norms.at(parameter);
      if (norm < 1e-6) continue;  // zero in theory
      EXPECT_NEAR(all.back().item<double>(), norm, kSanaGradientTolerance * norm) << name << " " << parameter;
      if (const std::string stored = cat(name, ".grad.", parameter);
          reference_tensors("sana").contains(stored)) {
        EXPECT_TRUE(matches_case(weight.grad(), stored, kSanaGradientTolerance));
      }
    }
  }
  EXPECT_EQ(seen, norms.size());
  if (reference_tensors("sana").contains(name + ".grad_norm")) {
    EXPECT_TRUE(matches_case(at::stack(all).norm(), name + ".grad_norm", kSanaGradientTolerance));
  }
}

/// Our name -> the fixture's
const TextMap kGeneratorMetrics = {{"loss", "loss"},
                                   {"loss_generator", "loss"},
                                   {"loss_consistency", "loss_scm"},
                                   {"loss_consistency_plain", "loss_scm_no_logvar"},
                                   {"loss_adversarial", "loss_adv"},
                                   {"tangent_norm", "g_norm"}};
const TextMap kDiscriminatorMetrics = {
    {"loss", "loss"}, {"loss_discriminator", "loss"}, {"loss_fake", "loss_fake"}, {"loss_real", "loss_real"}};

/// The fixture's student, teacher, weighting and heads, as a job would put them together for a case.
struct Distillation {
  Distillation(const std::string& case_name, const Compute& compute, const sana::PromptReader& reader)
      : name(case_name), draws(name) {
    const Json& stored = reference_cases("sana")[name];
    const Settings settings =
        read_config(
            {cat("model: {path: ", sana_reference("model").string(), "}\ndata: {path: .}\n",
                 "method: {name: sprint, head_blocks: [0, 2], teacher: ", sana_reference("teacher").string(),
                 ", max_time_share: ", stored["max_time"] == true ? 0.5 : 0, ", misaligned_pairs: ",
                 stored["misaligned"], ", adversarial_weight: ", stored["adv_lambda"], "}"),
             "./"},
            all_families().catalog)
            .settings;
    const auto open = [](const std::string& path) {
      return open_model(path, WhichWeights::Best, all_families());
    };
    const ModelSource source = open(sana_reference("model"));
    model = std::make_unique<sana::SanaModel>(
        source.description, compute, load_autoencoder(source.description.autoencoder, {compute.device}));
    model->make_method(settings, {.open_predictor = open});
    const std::map<std::string, StoredTensors> weights = {
        {kPredictor, source.weights.at(kPredictor)},
        {kTeacher, model->part(kTeacher).policy.weights},
        {sana::kLogVariance, read_weights(sana_reference("distill/logvar.safetensors"))},
        {sana::kDiscriminator, read_weights(sana_reference("distill/disc_heads.safetensors"))}};
    for (const auto& [role, tensors] : weights) {
      if (model->has_part(role)) load_weights(*module(role), tensors, {compute.device}, role);
    }
    // The same method, but with prompts under the stored instruction.
    auto own = std::make_unique<sana::SprintMethod>(model->sprint_networks(), reader,
                                                    settings.section<sana::SprintOptions>("method"), Json());
    method = own.get();
    learner.emplace(*model, std::move(own),
                    OptimizerConfig{.weight_decay = 1e-4, .no_decay = {}, .clip_norm = 0.1},
                    EmaConfig{.enabled = false});
    batch = case_batch(name, model->autoencoder());
  }

  Module* module(const std::string& role) const { return model->part(role).module.get(); }
  /// The fixture counts from 0.
  static int64_t step_of(const std::string& case_name) {
    return reference_cases("sana")[case_name]["global_step"].get<int64_t>() + 1;
  }
  StepContext context() { return {batch, step_of(name), 1, draws, model->compute().pass(), record}; }
  void expect_metrics(const TextMap& names) const {
    for (const auto& [ours, stored] : names)
      EXPECT_TRUE(matches_case(record.metrics.at(ours), cat(name, ".", stored)));
  }
  bool has_gradients(const std::string& role) const {
    return std::ranges::any_of(weights_of(*module(role)),
                               [](const auto& weight) { return weight.second.grad().defined(); });
  }

  std::string name;
  CaseDraws draws;
  std::unique_ptr<sana::SanaModel> model;
  sana::SprintMethod* method;
  std::optional<Learner> learner;
  Batch batch;
  StepRecord record;
};

TEST_P(Sana, FlowTrainingGivesTheLossAndGradientsOfDiffusers) {
  const auto autoencoder =
      load_autoencoder({{"type", "dc-ae"}, {"path", sana_reference("model/vae")}}, {device()});
  for (const auto& [name, folder] :
       TextMap{{"flow", "teacher/transformer"}, {"flow_v1", "variants/transformer_v1"}}) {
    const auto network = transformer_in(folder);
    for (const auto& [parameter, weight] : weights_of(*network)) weight.requires_grad_();
    const Json& settings = reference_cases("sana")[name];
    const FlowOptions options = {.noise_levels = settings["time_law"], .shift = settings["shift"]};
    const Batch batch = case_batch(name, *autoencoder);
    EXPECT_TRUE(matches_case(stacked(batch, &Example::latent, device()), name + ".z"));
    const CaseDraws draws(name);
    StepRecord record;
    StepContext context(batch, 1, 1, draws, new_pass(), record);
    sana::FlowMethod(*network, instructed, options).accumulate(batch, context);
    EXPECT_TRUE(matches_case(record.noise_levels[0], name + ".sigma"));
    EXPECT_TRUE(matches_case(record.metrics.at("loss"), name + ".loss"));
    expect_gradients(name, {network.get()});
    const Tensor time = 1000 * network->architecture().time_scale * input(name + ".sigma");
    EXPECT_TRUE(
        matches_case(network->forward(input(name + ".noisy"),
                                      {time, instructed(captions_of(batch), context.pass())}, context.pass()),
                     name + ".pred"));
  }
}

TEST_P(Sana, TheGeneratorPhaseMatchesTermByTermAndLeavesTheHeadsNoGradient) {
  for (const std::string name : {"g", "g_plain", "g_scm"}) {
    Distillation run(name, {device(), at::kFloat, /*recompute=*/name == "g"}, instructed);
    StepContext context = run.context();
    const auto terms = run.method->generator_phase(run.batch, context);
    for (const auto& [stored, actual] :
         TensorMap{{"x0", sana::kDataDeviation * stacked(run.batch, &Example::latent, device())},
                   {"t", terms.angles},
                   {"x_t", terms.x_t},
                   {"dxdt", terms.velocity},
                   {"F", terms.f},
                   {"jvp", terms.derivative},
                   {"logvar", terms.log_variance},
                   {"g", terms.tangent}})
      EXPECT_TRUE(matches_case(actual, cat(name, ".", stored)));
    EXPECT_EQ(run.record.metrics.at("tangent_warmup").item<double>(), 1500.0 / 4000);
    expect_gradients(name, {run.module(kPredictor), run.module(sana::kLogVariance)});
    EXPECT_FALSE(run.has_gradients(kTeacher));
    TextMap metrics = kGeneratorMetrics;
    if (name == "g_scm") {
      metrics.erase("loss_adversarial");
      EXPECT_FALSE(run.model->has_part(sana::kDiscriminator));
    } else {
      EXPECT_TRUE(matches_case(terms.estimate, name + ".x0_hat"));
      EXPECT_TRUE(matches_case(terms.logits, name + ".logits_fake"));
      EXPECT_FALSE(run.has_gradients(sana::kDiscriminator));
    }
    run.expect_metrics(metrics);
  }
}

TEST_P(Sana, TheDiscriminatorPhaseMatchesWithTheLargestAngleAndMisalignedPairs) {
  for (const std::string name : {"d", "d_plain"}) {
    Distillation run(name, {device()}, instructed);
    StepContext context = run.context();
    const auto terms = run.method->discriminator_phase(run.batch, context);
    EXPECT_TRUE(matches_case(terms.angles, name + ".t"));
    EXPECT_EQ(terms.angles.max().item<float>() == 1.5708F, name == "d");
    EXPECT_TRUE(matches_case(terms.estimate, name + ".x0_hat"));
    EXPECT_TRUE(matches_case(terms.fake_logits, name + ".logits_fake"));
    EXPECT_TRUE(matches_case(terms.real_logits, name + ".logits_real"));
    run.expect_metrics(kDiscriminatorMetrics);
    expect_gradients(name, {run.module(sana::kDiscriminator)});
    EXPECT_FALSE(run.has_gradients(kPredictor));
    for (const auto& [buffer, parameter] : run.module(sana::kDiscriminator)->parameters()) {
      if (!parameter->is_buffer) continue;
      EXPECT_TRUE(matches_case(parameter->value, cat(name, ".after.", buffer)));
    }
  }
}

TEST_P(Sana, FourAlternatingStepsOfTheSharedTrainerEndWithTheStoredWeights) {
  // Where no logit is beyond the hinge, the gradient of a head's last bias cancels, and Adam makes a step of
  // what rounding
  // leaves. The stored loop.2.loss_adv has such a step in it: with that sum exact, or in another thread's
  // order, it moves by 2e-5.
  const auto restore =
      c10::make_scope_exit([threads = at::get_num_threads()] { at::set_num_threads(threads); });
  at::set_num_threads(1);
  Distillation run("loop.0", {device()}, instructed);
  EXPECT_TRUE(run.method->repeats_skipped_steps());
  for (const std::string name : {"loop.0", "loop.1", "loop.2", "loop.3"}) {
    const StepResult result = run.learner->train({case_batch(name, run.model->autoencoder())},
                                                 Distillation::step_of(name), 1e-4, CaseDraws(name));
    const auto metric = [&](const std::string& ours) { return at::scalar_tensor(result.metrics.at(ours)); };
    for (const auto& [ours, stored] :
         reference_cases("sana")[name]["phase"] == "G" ? kGeneratorMetrics : kDiscriminatorMetrics)
      EXPECT_TRUE(matches_case(metric(ours), cat(name, ".", stored)));
    EXPECT_TRUE(matches_case(metric("grad_norm"), name + ".grad_norm", kSanaGradientTolerance));
    EXPECT_TRUE(run.learner->is_sound());  // which measures, and must change nothing
  }
  TensorMap weights = weights_of(*run.module(kPredictor));
  weights.merge(weights_of(*run.module(sana::kLogVariance)));
  for (const auto& [name, weight] : weights_of(*run.module(sana::kDiscriminator)))
    weights["heads." + name] = weight;
  for (const auto& [name, stored] :
       tensors_under(read_weights(sana_reference("cases.safetensors")), "loop.final."))
    EXPECT_TRUE(is_near(weights.at(name), load_tensor(stored), 2e-5)) << name;
}

TEST_P(Sana, AccumulatedBatchesAreDividedOnce) {
  Distillation run("g_scm", {device()}, instructed);
  const StepResult result = run.learner->train({{{run.batch.examples[0]}, 0}, {{run.batch.examples[1]}, 1}},
                                               Distillation::step_of("g_scm"), 1e-4, run.draws);
  EXPECT_TRUE(matches_case(at::scalar_tensor(result.metrics.at("loss")), "g_scm.loss"));
  EXPECT_TRUE(matches_case(at::scalar_tensor(result.metrics.at("grad_norm")), "g_scm.grad_norm",
                           kSanaGradientTolerance));
}

TEST_P(Sana, InBf16TheSmallestUpdatesStillReachTheWeights) {
  Distillation run("g", {device(), at::kBFloat16, true}, instructed);
  const Tensor weight = weights_of(*run.module(kPredictor)).at("transformer_blocks.1.attn1.to_v.weight");
  const Tensor before = weight.detach().clone();
  const StepResult result = run.learner->train({run.batch}, Distillation::step_of("g"), 1e-6, run.draws);
  EXPECT_GT((weight != before).to(at::kFloat).mean().item<double>(), 0.99);
  EXPECT_TRUE(is_near(at::tensor(result.noise_levels), sana::noise_level_at(sana_case("g.t")), 1e-6));
  EXPECT_EQ(run.learner->train({run.batch}, Distillation::step_of("d"), 1e-6, CaseDraws("d")).fault, "");
}

}  // namespace
}  // namespace calotype::test
