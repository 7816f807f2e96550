#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/encoders/dinov2.h"
#include "core/encoders/radio.h"
#include "core/formats/weights.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

constexpr double kTeacherTolerance = 1e-4;

fs::path teacher_fixture(const std::string& name) {
  return source_path("tests/reference/nit") / name;
}

const Tensor& teacher_case(const std::string& name) {
  return reference_tensors("nit").at(name);
}

/// <prefix>.image0, <prefix>.image1... in [0, 1]. A training step's are stored in [-1, 1].
Tensors teacher_pictures(const std::string& prefix) {
  Tensors pictures;
  while (reference_tensors("nit").contains(cat(prefix, ".image", pictures.size()))) {
    const Tensor& picture = teacher_case(cat(prefix, ".image", pictures.size()));
    pictures.push_back(prefix == "radio" ? picture : (picture + 1) / 2);
  }
  return pictures;
}

TEST(Radio, BothFormsMatchTheAuthorsCode) {
  for (const char* form : {"radio/radio_tiny.pth.tar", "radio/hf"}) {
    SCOPED_TRACE(form);
    const auto teacher = load_vision_teacher(teacher_fixture(form), {});
    EXPECT_EQ(teacher->width(), 32);
    EXPECT_TRUE(is_near(dynamic_cast<const Radio&>(*teacher).positions(3, 5), teacher_case("radio.pos0"),
                        kTeacherTolerance));
    for (const auto& [prefix, expected] :
         {std::pair("radio", "radio.features"), {"train0", "train0.teacher"}, {"train1", "train1.teacher"}}) {
      EXPECT_TRUE(is_near(teacher->patch_features(teacher_pictures(prefix)), teacher_case(expected),
                          kTeacherTolerance))
          << prefix;
    }
  }
}

TEST(Radio, TheFinalNormIsAppliedOnlyWhenAskedFor) {
  const Workspace space;
  TensorMap weights = load_tensors(teacher_fixture("radio/hf/model.safetensors"));
  weights["radio_model.model.norm.weight"] = at::full({32}, 2.0);
  weights["radio_model.model.norm.bias"] = at::zeros({32});
  save_tensors(space / "model.safetensors", weights);
  Json config = read_json_file(teacher_fixture("radio/hf/config.json"));
  const Tensor& plain = teacher_case("radio.features");
  for (const bool asked : {false, true}) {
    config["args"]["model_norm"] = asked;
    space.write("config.json", to_json_text(config));
    EXPECT_TRUE(is_near(load_vision_teacher(space.path(), {})->patch_features(teacher_pictures("radio")),
                        asked ? 2 * at::layer_norm(plain, {32}, {}, {}, 1e-6) : plain, kTeacherTolerance));
  }
}

TEST(Radio, SpectralWeightsAreRefused) {
  StoredTensors stored = read_weights(teacher_fixture("radio/radio_tiny.pth.tar"));
  stored["base_model.blocks.0.attn.qkv.parametrizations.weight.original"] = {};
  const PublishedConfig args = PublishedConfig::beside(teacher_fixture("radio/hf")).section("args");
  EXPECT_THAT(refusal_of([&] { Radio::load(args, stored, {}, "r.pth.tar"); }), HasSubstr("spectral"));
}

TEST(Dinov2, MatchesTransformers) {
  const auto model = Dinov2::load(teacher_fixture("dinov2"), {});
  const Tensor& pixels = teacher_case("dinov2.pixels");
  EXPECT_TRUE(is_near(model->cells_to_patches(teacher_case("dinov2.image")), pixels, kTeacherTolerance));
  EXPECT_TRUE(is_near(model->hidden_states(pixels), teacher_case("dinov2.hidden"), kTeacherTolerance));
  EXPECT_TRUE(is_near(model->hidden_states(teacher_case("dinov2.native_pixels")),
                      teacher_case("dinov2.native_hidden"), kTeacherTolerance));
  EXPECT_TRUE(is_near(Dinov2::load(teacher_fixture("dinov2_swiglu"), {})->hidden_states(pixels),
                      teacher_case("dinov2.swiglu_hidden"), kTeacherTolerance));
  EXPECT_TRUE(
      is_near(load_vision_teacher(teacher_fixture("dinov2"), {})->patch_features(teacher_pictures("train0")),
              teacher_case("train0.teacher_dinov2"), kTeacherTolerance));
}

TEST(Teacher, BatchingKeepsTheOrderAndBf16StaysClose) {
  const Tensors known = teacher_pictures("radio");
  const Tensors pictures = {known[0], known[1], known[0].flip(2), known[1].slice(0, 0, 1), known[0] / 2};
  for (const char* name : {"radio/hf", "dinov2"}) {
    const auto teacher = load_vision_teacher(teacher_fixture(name), {});
    Tensors alone;
    for (const Tensor& picture : pictures)
      alone.push_back(teacher->patch_features({picture.expand({3, -1, -1})}));
    EXPECT_TRUE(is_near(teacher->patch_features(pictures), at::cat(alone), kTeacherTolerance)) << name;
    const Tensor rough =
        load_vision_teacher(teacher_fixture(name), {.dtype = at::kBFloat16})->patch_features(pictures);
    EXPECT_EQ(rough.scalar_type(), at::kFloat);
    EXPECT_GT(at::cosine_similarity(rough, at::cat(alone)).min().item<double>(), 0.99) << name;
  }
}

TEST(Teacher, PublishedSizesHaveTheirListedTensors) {
  for (const std::string size : {"small", "base", "large", "giant"}) {
    const fs::path folder = teacher_fixture("real/dinov2_" + size);
    Dinov2 model(PublishedConfig::beside(folder));
    EXPECT_TRUE(has_listed_tensors(model, folder / "tensors.json")) << size;
  }
  for (const std::string size : {"b", "h"}) {
    const fs::path folder = teacher_fixture("real/radio_v2.5_" + size);
    Radio model(RadioConfig::read(PublishedConfig::beside(folder).section("args")));
    EXPECT_TRUE(has_listed_tensors(model, folder / "tensors.json")) << size;
  }
}

TEST(Teacher, OtherModelsAreRefusedByName) {
  const Workspace space;
  const auto refusal = [](const fs::path& path) {
    return refusal_of([&] { load_vision_teacher(path, {}); });
  };
  EXPECT_THAT(refusal(teacher_fixture("model/vae")), HasSubstr("neither DINOv2"));
  fs::copy(teacher_fixture("dinov2_swiglu/model.safetensors"), space.path());
  EXPECT_THAT(refusal(space.path()), HasSubstr("config.json is missing"));
  fs::copy(teacher_fixture("dinov2/config.json"), space.path());
  EXPECT_THAT(refusal(space.path()),
              AllOf(HasSubstr("missing"), HasSubstr("mlp.fc1"), HasSubstr("mlp.weights_in")));
}

}  // namespace
}  // namespace calotype::test
