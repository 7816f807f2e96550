#include "core/families/wan/sampler.h"

#include <ATen/CPUGeneratorImpl.h>

#include "core/families/wan/flow_table.h"
#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

Tensor as_tensor(const std::vector<double>& values) {
  return at::tensor(values, at::kDouble);
}

TEST(WanTable, EveryOptionGivesTheUpstreamTable) {
  for (const auto& [name, expected] : reference_cases("wan")["scheduler"].items()) {
    const Json& options = expected["options"];
    const bool samples = options.contains("num_inference_timesteps");
    const wan::FlowTable table(
        upstream_table(options),
        samples ? std::optional<int64_t>(options["num_inference_timesteps"].get<int64_t>()) : std::nullopt);
    EXPECT_TRUE(is_near(table.levels(), wan_case(cat("sched.", name, ".sigmas")), 1e-6)) << name;
    EXPECT_TRUE(is_near(table.timesteps(), wan_case(cat("sched.", name, ".timesteps")), 1e-3)) << name;
    if (samples) {
      EXPECT_THROW(table.weights(), c10::Error);
    } else {
      EXPECT_TRUE(is_near(table.weights(), wan_case(cat("sched.", name, ".weights")), 1e-5)) << name;
    }
    wan::Solver solver("euler_table", table.path());
    std::vector<double> steps(table.levels().numel());
    for (double& step : steps) step = solver.advance(at::zeros({}), at::ones({})).item<double>();
    EXPECT_NEAR(steps.front(), expected["step_from_zero_with_unit_velocity"]["first"], 1e-6) << name;
    EXPECT_NEAR(steps.back(), expected["step_from_zero_with_unit_velocity"]["last"], 1e-6) << name;
  }
}

/// Upstream draws a timestep and looks it up so. Training draws the entry itself.
Tensor nearest_entry(const wan::FlowTable& table, const Tensor& timesteps) {
  return (timesteps.unsqueeze(-1) - table.timesteps()).abs().argmin(-1);
}

TEST(WanTable, ATimestepIsLookedUpAsItsNearestEntry) {
  const Json& unit = reference_cases("wan")["scheduler_unit"];
  const wan::FlowTable table(upstream_table(unit["options"]));
  const auto index = nearest_entry(table, at::scalar_tensor(unit["t"].get<double>())).item<int64_t>();
  EXPECT_EQ(index, unit["index"]);
  EXPECT_NEAR(table.timesteps()[index].item<double>(), unit["timestep"], 1e-3);
  EXPECT_NEAR(table.weights()[index].item<double>(), unit["weight"], 1e-5);
  EXPECT_NEAR(4 * table.weights()[index].item<double>(), unit["loss_pred1_x1_noise0"], 1e-4);
  EXPECT_NEAR(1 - table.levels()[index].item<double>(), unit["noised_x1_noise0"], 1e-6);

  const wan::FlowTable defaults(upstream_table(Json::object()));
  const at::Generator generator = at::detail::createCPUGenerator(42);
  const Tensor noise = at::randn(wan_case("sched.seed42.noise").sizes(), generator);
  const Tensor drawn = at::randint(1000, {1}, generator, at::kLong);
  EXPECT_TRUE(is_near(noise, wan_case("sched.seed42.noise"), 1e-5));
  EXPECT_TRUE(at::equal(nearest_entry(defaults, wan_case("sched.seed42.t")), drawn));
  EXPECT_TRUE(is_near(at::lerp(at::ones_like(noise), noise, defaults.levels().index_select(0, drawn)),
                      wan_case("sched.seed42.noised"), 1e-5));
}

TEST(WanTable, ABoundaryGivesTheIndicesThatUpstreamHasAsFractions) {
  const wan::FlowTable recipe({});
  const wan::FlowTable defaults(upstream_table(Json::object()));
  EXPECT_TRUE(at::equal(recipe.training_indices(0.875), at::arange(417)));
  EXPECT_TRUE(at::equal(recipe.training_indices(0, 0.875), at::arange(417, 1000)));
  EXPECT_TRUE(at::equal(recipe.training_indices(0.9),
                        wan::FlowTable({.index_range = {0, 0.358}}).training_indices()));
  EXPECT_EQ(defaults.training_indices(0.875).numel(), 301);
  EXPECT_EQ(defaults.training_indices(0.9).numel(), 251);
}

TEST(WanSolver, UniPcHasTheGridsAndStepsOfTheReference) {
  for (const std::string solver : {"unipc", "unipc_native"}) {
    for (const int shift : {3, 5, 12}) {
      const wan::NoiseGrid grid = wan::noise_grid(solver, 40, shift);
      EXPECT_TRUE(is_near(as_tensor(grid.levels), wan_case(cat(solver, ".shift", shift, ".sigmas")), 2e-7))
          << solver << shift;
      EXPECT_TRUE(is_near(as_tensor(grid.timesteps), wan_case(cat(solver, ".shift", shift, ".timesteps")), 0))
          << solver << shift;
    }
  }
  wan::Solver solver("unipc", wan::noise_grid("unipc", 8, 5).levels);
  Tensor state = wan_case("unipc.solo.x");
  for (int64_t step = 0; step < 8; ++step) {
    state = solver.advance(state, wan_case("unipc.solo.v")[step]);
    EXPECT_TRUE(is_near(state, wan_case("unipc.solo.out")[step], 1e-5)) << step;
  }
}

SampleRequest request_of(const Json& expected, const Model& model) {
  SampleRequest request = {.size = {expected["width"], expected["height"]},
                           .seed = expected["seed"],
                           .options = {{"steps", expected["num_inference_steps"]},
                                       {"guidance", expected["guidance_scale"]},
                                       {"guidance_2", expected.value("guidance_scale_2", Json())},
                                       {"solver", expected["sampler"]},
                                       {"shift", model.description().sample["shift"]}},
                           .prompts = {expected["prompt"]},
                           .negative = expected["negative_prompt"],
                           .frames = expected["num_frames"]};
  if (expected.contains("image")) {
    const Tensor& clips = wan_case(expected["image"] == "frames/input_a.png" ? "clip.a" : "clip.b");
    request.references = {model.encode_pictures({to_image(clips[0].select(1, 0))}, request)};
  }
  return request;
}

TEST_P(Wan, SamplesAsDiffusersAtEveryStep) {
  for (const std::string name : {"t2v", "t2v_euler", "t2v_image", "i2v", "ti2v_text", "ti2v_image"}) {
    SCOPED_TRACE(name);
    const Json& expected = reference_cases("wan")["sample"][name];
    const auto stored = [&](const char* key) { return wan_case(cat("sample.", name, ".", key)); };
    const auto model = model_of(expected["model"]);
    const wan::NoiseGrid grid =
        wan::noise_grid(expected["sampler"], expected["num_inference_steps"], expected["shift"]);
    EXPECT_TRUE(is_near(as_tensor(grid.levels), stored("sigmas"), 1e-6));
    EXPECT_TRUE(is_near(as_tensor(grid.timesteps), stored("timesteps"), 1e-3));
    Json experts;
    Tensors states;
    const Tensor latents = model->sample(request_of(expected, *model), [&](const SamplerStep& step) {
      states.push_back(step.state);
      if (!step.expert.empty()) experts.push_back(step.expert);
    });
    EXPECT_EQ(experts, expected["experts"]);
    EXPECT_TRUE(is_near(states[0], stored("noise"), 1e-6));
    EXPECT_TRUE(is_near(at::stack(states).slice(0, 1), stored("latents"), 5e-4));
    const Clip clip = model->decode_clips(latents).at(0);
    Tensors frames(clip.size());
    std::ranges::transform(clip, frames.begin(), to_tensor);
    EXPECT_TRUE(is_near(at::stack(frames).permute({0, 2, 3, 1}), stored("frames"), 1));
  }
}

TEST_P(Wan, SamplesAlongTheTrainingTable) {
  const Json& expected = reference_cases("wan")["sample"]["table_euler"];
  ModelSource source = open_wan("model");
  source.description.network["boundary"] = 2;  // the low-noise expert throughout
  const Tensor latents =
      load_wan(source, {device()})
          ->sample({.size = {48, 32},
                    .seed = expected["seed"],
                    .options = {{"steps", 5}, {"guidance", 4}, {"shift", 5}, {"solver", "euler_table"}},
                    .prompts = {expected["prompt"]},
                    .negative = expected["negative_prompt"],
                    .frames = 9},
                   {});
  EXPECT_TRUE(is_near(latents, wan_case("sample.table_euler.final"), 5e-4));
}

}  // namespace
}  // namespace calotype::test
