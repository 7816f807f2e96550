#include "core/families/sana/sampler.h"

#include <png.h>

#include "core/encoders/dc_ae.h"
#include "core/families/sana/binning.h"
#include "tests/sana/fixture.h"

namespace calotype::test {
namespace {

Image sana_picture(const std::string& relative) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  TORCH_CHECK(png_image_begin_read_from_file(&png, sana_reference(relative).c_str()) != 0, "cannot open ",
              relative);
  png.format = PNG_FORMAT_RGB;
  Image image = Image::filled(static_cast<int>(png.width), static_cast<int>(png.height), 3, 0);
  TORCH_CHECK(png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr) != 0, "cannot read ",
              relative);
  return image;
}

/// One of the `sample*` cases, and what a sampler reports of it.
struct SampledCase {
  explicit SampledCase(std::string prefix)
      : name(std::move(prefix)),
        settings(reference_cases("sana")[name]),
        shape(sana_case(name + ".latent").sizes().vec()),
        options{.steps = settings["num_inference_steps"],
                .guidance = settings["guidance_scale"],
                .seed = settings["seed"]} {}

  SampleObserver observer() {
    return [this](const SamplerStep& step) {
      states.push_back(step.state);
      estimates.push_back(step.estimate);
    };
  }

  void expect_result(const Tensor& latents) const {
    EXPECT_TRUE(matches_case(latents, name + ".latent"));
    const Tensor pixels = DcAe::load(sana_reference("model/vae"), {latents.device()})->decode(latents);
    if (reference_tensors("sana").contains(name + ".image")) {
      EXPECT_TRUE(matches_case((pixels / 2 + 0.5).clamp(0, 1), name + ".image"));
    }
    for (int64_t index = 0; index < shape[0]; ++index)
      EXPECT_TRUE(is_near(to_levels(pixels[index]), to_tensor(sana_picture(settings["png"][index])), 1))
          << name;
  }

  std::string name;
  Json settings;
  Shape shape;
  sana::SamplerOptions options;
  Tensors states;
  Tensors estimates;
};

TEST_P(Sana, TheStudentSamplesAsDiffusersDoesInOneTwoAndFourSteps) {
  const auto student = transformer_in("model/transformer");
  for (const char* name : {"sample1", "sample2", "sample4"}) {
    SampledCase run(name);
    Pass pass = new_pass();
    const int64_t steps = run.options.steps;
    EXPECT_TRUE(matches_case(at::tensor(sana::student_angles(steps, 1.3)), run.name + ".timesteps"));
    run.expect_result(sana::sample_student(*student, run.shape, instructed(run.settings["prompt"], pass),
                                           run.options, pass, run.observer()));
    const Tensor states = at::stack(run.states) * sana::kDataDeviation;
    EXPECT_TRUE(matches_case(states[0], run.name + ".x_init"));
    EXPECT_TRUE(matches_case(states.slice(0, 1), run.name + ".x_next"));
    EXPECT_TRUE(matches_case(at::stack(run.estimates).slice(0, 0, steps) * sana::kDataDeviation,
                             run.name + ".x0_hat"));
  }
}

TEST_P(Sana, TheTeacherSamplesAsDiffusersDpmSolverDoes) {
  SampledCase run("sample_teacher");
  Pass pass = new_pass();
  const Tensor levels = at::tensor(sana::teacher_levels(run.options.steps, 3));
  EXPECT_TRUE(matches_case(levels, "sample_teacher.sigmas"));
  EXPECT_TRUE(is_near((1000 * levels.slice(0, 0, -1)).floor(), sana_case("sample_teacher.timesteps"), 0));
  run.expect_result(sana::sample_teacher(*transformer_in("teacher/transformer"), run.shape,
                                         instructed(run.settings["prompt"], pass), instructed({""}, pass),
                                         run.options, pass, run.observer()));
  EXPECT_TRUE(matches_case(run.states[0], "sample_teacher.x_init"));
  EXPECT_TRUE(matches_case(at::stack(run.states).slice(0, 1), "sample_teacher.x_next"));
}

TEST(SanaBins, EveryShapeGetsThePublishedSizeOfTheNearestRatio) {
  const Json tables = read_json_file(sana_reference("real/aspect_bins.json"));
  for (const auto& [sample_size, bins] : tables.items()) {
    for (int64_t height = 200; height < 4200; height += 3) {
      constexpr int64_t kWidth = 997;  // a prime, so that no ratio lies halfway between two bins
      double least = 9;
      PictureSize nearest;
      for (const auto& [ratio, size] : bins.items()) {
        const double gap = std::abs(std::stod(ratio) - static_cast<double>(height) / kWidth);
        if (gap < least) std::tie(least, nearest) = std::pair(gap, PictureSize{size[1], size[0]});
      }
      ASSERT_TRUE(sana::nearest_bin(std::stoll(sample_size), {kWidth, height}) == nearest)
          << sample_size << " " << height;
    }
  }
}

TEST(SanaBins, APictureIsScaledToCoverTheRequestAndCroppedAtTheCentre) {
  const Image columns = to_image((at::arange(8) * 10).to(at::kByte).expand({1, 4, 8}));
  EXPECT_TRUE(is_near(to_tensor(sana::covering(columns, {2, 2})), at::tensor({25, 45}).expand({1, 2, 2}), 0));
}

}  // namespace
}  // namespace calotype::test
