#include "core/families/flux2/sampler.h"

#include "core/families/flux2/schedule.h"
#include "core/families/shared/sampling.h"
#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

TEST(Flux2Schedule, MatchesDiffusersOnBothSidesOfItsJump) {
  const Json& cases = reference_cases("flux2")["schedule"];
  ASSERT_EQ(cases.size(), 8);
  for (const Json& one : cases) {
    EXPECT_NEAR(flux2::log_shift(one["tokens"], one["steps"]), one["mu"].get<double>(), 1e-6);
    EXPECT_TRUE(is_near(at::tensor(flux2::noise_schedule(one["tokens"], one["steps"])),
                        at::tensor(one["sigmas"].get<std::vector<double>>()), 1e-6));
  }
}

void expect_trajectory(const std::vector<SamplerStep>& steps, const std::string& name) {
  const int64_t total = flux2_case(name + ".velocity").size(0);
  ASSERT_EQ(std::ssize(steps), total + 1);
  for (int64_t index = 0; index <= total; ++index) {
    const SamplerStep& step = steps[index];
    EXPECT_EQ(step.done, index);
    EXPECT_EQ(step.total, total);
    EXPECT_NEAR(step.noise_level, flux2_case(name + ".sigmas")[index].item<double>(), 1e-6);
    EXPECT_TRUE(is_near(flux2::to_tokens(step.state), flux2_case(name + ".latents")[index], kFlux2Tolerance));
    if (index == total) break;
    EXPECT_TRUE(is_near(flux2::to_tokens((step.state - step.estimate) / step.noise_level),
                        flux2_case(name + ".velocity")[index], kFlux2Tolerance));
  }
}

TEST_P(Flux2, PromptsAndSeedsGiveThePicturesOfDiffusers) {
  const flux2::PromptEncoder encoder = prompt_encoder();
  const auto vae = autoencoder();
  for (const std::string name : {"sample", "sample_cfg", "sample_ref", "sample_lora"}) {
    SCOPED_TRACE(name);
    const Json& run = reference_cases("flux2")[name];
    Pass pass = new_pass();
    if (run.contains("lora"))
      pass.adapters = pass.adapters.with(lora_at(flux2_reference(run["lora"])), transformer);
    flux2::Conditioning conditioning = {encoder.encode({run["prompt"].get<std::string>()}, pass)};
    for (const Json& file : run["references"])
      conditioning.references.push_back(encode_reference(flux2_picture(file), *vae));
    flux2::SamplerOptions options = {
        .steps = run["steps"], .guidance = run["guidance"], .is_distilled = run["is_distilled"]};
    if (!options.is_distilled) options.unguided_text = encoder.encode({""}, pass);
    const Tensor noise = seeded_noise(
        {1, vae->latent_channels(), run["height"].get<int64_t>() / 16, run["width"].get<int64_t>() / 16},
        run["seed"]);

    std::vector<SamplerStep> steps;
    const Tensor decoded =
        vae->decode(flux2::sample(transformer, noise, conditioning, options, pass,
                                  [&](const SamplerStep& step) { steps.push_back(step); }));
    expect_trajectory(steps, name);
    EXPECT_TRUE(is_near(decoded, flux2_case(name + ".decoded"), kFlux2Tolerance));
    EXPECT_TRUE(is_near(to_levels(decoded[0]), to_tensor(flux2_picture(run["image"])), 2));
  }
}

TEST_P(Flux2, ReferencesAreCroppedAndGetTheirOwnCoordinates) {
  const auto vae = autoencoder();
  const Tensor first = encode_reference(flux2_picture("data/ref_0.png"), *vae);
  const Tensor second = encode_reference(flux2_picture("data/ref_1.png"), *vae);  // 70 x 101
  EXPECT_TRUE(is_near(at::cat({flux2::to_tokens(first), flux2::to_tokens(second)}, 1),
                      flux2_case("sample_ref.ref_tokens"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(flux2::coordinates_of({at::empty({1, 16, 3, 5}), first, second}),
                      at::cat({flux2_case("dit.img_ids")[0], flux2_case("sample_ref.ref_ids")[0]}), 0));
}

TEST_P(Flux2, PicturesOfABatchShareAPromptAndADistilledModelIgnoresGuidance) {
  const flux2::Conditioning conditioning = {input("dit.context").slice(0, 0, 1),
                                            {input("flow.x0").slice(0, 0, 1)}};
  const Tensor noise = seeded_noise({2, 16, 2, 3}, 1);
  Pass pass = new_pass();
  const Tensor both = flux2::sample(
      transformer, noise, conditioning,
      {.guidance = 4, .unguided_text = input("dit.context").slice(0, 1), .is_distilled = true}, pass, {});
  EXPECT_TRUE(is_near(flux2::sample(transformer, noise.slice(0, 1), conditioning, {}, pass, {}),
                      both.slice(0, 1), kFlux2Tolerance));
}

}  // namespace
}  // namespace calotype::test
