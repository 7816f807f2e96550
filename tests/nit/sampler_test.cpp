#include "core/families/nit/sampler.h"

#include <ATen/CPUGeneratorImpl.h>

#include "core/families/nit/interpolant.h"
#include "core/nn/fusing.h"
#include "core/nn/kept_panels.h"
#include "tests/nit/fixture.h"

namespace calotype::test {
namespace {

constexpr int64_t kPublishedCompression = 32;

nit::Integration integration_of(const Json& run) {
  return {{run["steps"], run.value("guidance", 2.0)},
          {run.value("heun", false) ? "heun" : run["mode"].get<std::string>(), run["guidance_low"],
           run["guidance_high"]}};
}

class NitSampler : public testing::TestWithParam<Compute> {};

INSTANTIATE_TEST_SUITE_P(, NitSampler, testing::ValuesIn(computes_to_test()), compute_name);

TEST_P(NitSampler, EveryCallAndTheResultMatchTheAuthors) {
  const auto model = load_reference_model("model", GetParam());
  ASSERT_EQ(reference_cases("nit")["sample"].size(), 4U);
  for (const auto& [name, run] : reference_cases("nit")["sample"].items()) {
    SCOPED_TRACE(name);
    const nit::Grid grid{run["height"].get<int64_t>() / kPublishedCompression,
                         run["width"].get<int64_t>() / kPublishedCompression};
    const auto labels = run["labels"].get<std::vector<int64_t>>();
    const at::Generator generator = at::detail::createCPUGenerator(run["seed"]);
    const Tensor noise =
        nit::initial_noise(network_of(*model).architecture(), std::ssize(labels), grid, generator);
    EXPECT_TRUE(is_near(noise, nit_case(name + ".noise"), 1e-6));

    const nit::VelocityField field =
        nit::guided_field(network_of(*model), labels, grid, run["guidance"], GetParam());
    Tensors states;
    std::vector<float> times;
    std::vector<bool> guided_calls;
    const auto watched = [&](const Tensor& state, double time, bool guided) {
      states.push_back(state);
      times.push_back(static_cast<float>(time));
      guided_calls.push_back(guided);
      return field(state, time, guided);
    };
    const nit::Integration settings = integration_of(run);
    EXPECT_TRUE(is_near(nit::integrate(noise.to(GetParam().device), watched, settings, generator, {}),
                        nit_case(name + ".final"), 5e-4));
    EXPECT_TRUE(is_near(at::stack(states), nit_case(name + ".inputs"), 5e-4));
    EXPECT_EQ(times, run["call_t"].get<std::vector<float>>());
    EXPECT_EQ(guided_calls, run["call_guided"].get<std::vector<bool>>());

    Json options = run;
    options["solver"] = settings.solver.solver;
    EXPECT_TRUE(is_near(model->sample({labels, {grid.columns, grid.rows}, run["seed"], options}, {}),
                        from_patches(nit_case(name + ".final"), grid.rows, grid.columns), 5e-4));
  }
}

TEST(NitDraw, OnlyALongOneKeepsWeightsPackedAndItsPictureIsTheSame) {
  if (!fused::has_instructions()) GTEST_SKIP() << "needs the kernels";
  const auto model = load_reference_model("model", {});
  const Tensor weight = at::ones({16, 16});
  for (const int steps : {11, 12}) {
    const SampleRequest request = {.labels = {1}, .size = {4, 4}, .options = {{"steps", steps}}};
    bool is_kept = false;
    const Tensor drawn = model->draw(request, [&](const SamplerStep& /*step*/) {
      is_kept = fused::KeptPanels::of(weight, /*is_paired=*/false).has_value();
    });
    EXPECT_EQ(is_kept, steps == 12);
    EXPECT_TRUE(drawn.equal(model->sample(request, {})));
  }
}

TEST(NitGuidance, TheIntervalCoversExactlyTheAuthorsCalls) {
  for (const Json& run : reference_cases("nit")["guided_calls"]) {
    int count = 0;
    const auto counting = [&](const Tensor& state, double /*time*/, bool guided) {
      count += guided ? 1 : 0;
      return state;
    };
    nit::integrate(at::zeros({1}), counting, integration_of(run), at::detail::createCPUGenerator(0), {});
    EXPECT_EQ(count, run["guided"]) << run;
  }
}

TEST(NitObserver, WithTheTrueVelocityEveryEstimateIsTheData) {
  const Tensor data = at::tensor({0.3, -0.8});
  for (const std::string path : {"linear", "cosine"}) {
    const auto true_velocity = [&](const Tensor& state, double time, bool /*guided*/) {
      const nit::Interpolant at_time(path, at::scalar_tensor(time, at::kDouble));
      return at_time.velocity(data, (state - at_time.alpha * data) / at_time.sigma);
    };
    for (const std::string solver : {"ode", "heun", "sde"}) {
      std::vector<double> levels;
      nit::integrate(at::tensor({1.0, 2.0}), true_velocity, {{.steps = 50}, {solver}, path},
                     at::detail::createCPUGenerator(0), [&](const SamplerStep& step) {
                       EXPECT_TRUE(is_near(step.estimate, data, step.done < step.total ? 1e-9 : 0.05))
                           << path << solver;
                       levels.push_back(step.noise_level);
                     });
      ASSERT_EQ(levels.size(), 51U);
      EXPECT_EQ(levels.front(), 1);
      EXPECT_EQ(levels.back(), 0);
    }
  }
}

}  // namespace
}  // namespace calotype::test
