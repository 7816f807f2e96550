#include "core/data/layout/reference.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "core/formats/safetensors.h"
#include "tests/media/pictures.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

/// 70x101.
Image awkward_picture() {
  return read_image(source_path("tests/reference/flux2/data/ref_1.png"));
}

/// From fp32 [3, H, W] in [-1, 1].
Image image_of_planes(const StoredTensor& stored) {
  Image image = Image::filled(static_cast<int>(stored.shape[2]), static_cast<int>(stored.shape[1]), 3, 0);
  std::vector<float> values(image.pixels.size());
  std::memcpy(values.data(), stored.bytes.data(), values.size() * sizeof(float));
  const size_t plane = values.size() / 3;
  for (size_t at = 0; at < values.size(); ++at) {
    image.pixels[at % plane * 3 + at / plane] = static_cast<uint8_t>(std::lround((values[at] + 1) * 127.5));
  }
  return image;
}

TEST(AreaFramings, PixelsMatchTheReference) {
  const Safetensors cases = read_safetensors(source_path("tests/reference/flux2/cases.safetensors"));
  const Image picture = awkward_picture();
  EXPECT_LE(largest_difference(apply_framing(picture, area_framing(size_of(picture), 16, 3072), 0.5),
                               image_of_planes(cases.tensors.at("resize.out"))),
            1);
}

TEST(AreaFramings, TiesGoToEvenAndSliversKeepToTheArea) {
  EXPECT_EQ(area_framing({9, 9}, 16, 40 * 40).target, (Size{32, 32}));
  EXPECT_EQ(area_framing({9, 9}, 16, 56 * 56).target, (Size{64, 64}));
  EXPECT_EQ(area_framing({1920, 1080}, 16, 1024 * 1024).target, (Size{1360, 768}));
  EXPECT_EQ(area_framing({1920, 1080}, 16, 1024 * 1024).resized, (Size{1365, 768}));
  EXPECT_EQ(area_framing({5000, 1}, 16, 64 * 64).target, (Size{256, 16}));
}

TEST(References, ALargeOneShrinksAsInPillow) {
  EXPECT_LE(largest_difference(prepare_reference(awkward_picture(), 8, 3072),
                               read_image(source_path("tests/reference/pillow/lanczos.png"))),
            1);
  const Framing wide = reference_framing({3000, 2000}, 16, kLargestReferenceArea);
  EXPECT_EQ(wide.resized, (Size{1254, 836}));
  EXPECT_EQ(wide.target, (Size{1248, 832}));
  EXPECT_EQ(reference_framing({1000, 1500}, 16, 1000 * 1000).resized, (Size{816, 1224}));  // not 1225
  EXPECT_EQ(reference_framing({512, 64}, 16, 32 * 32).target, (Size{80, 16}));
}

TEST(References, ASmallOneIsOnlyCroppedAtTheCentre) {
  const Image picture = awkward_picture();
  const Image prepared = prepare_reference(picture, 16);
  ASSERT_EQ(size_of(prepared), (Size{64, 96}));
  for (int y = 0; y < 96; ++y) {
    EXPECT_EQ(std::memcmp(&prepared.pixels[prepared.offset(0, y)], &picture.pixels[picture.offset(3, y + 2)],
                          64 * 3),
              0);
  }
}

TEST(References, SliversAndTinyOnesAreRefused) {
  const auto reason = [](int width, int height) {
    return reason_of([&] { prepare_reference(Image::filled(width, height, 3, 0), 16); });
  };
  EXPECT_EQ(reason(512, 64), "(usable)");
  EXPECT_THAT(reason(513, 64), HasSubstr("at most 8 times"));
  EXPECT_THAT(reason(64, 513), HasSubstr("at most 8 times"));
  EXPECT_THAT(reason(100, 63), HasSubstr("at least 64"));
}

TEST(References, FilesAreReadOrNamedInTheRefusal) {
  const Workspace workspace;
  const fs::path png = workspace.write("a.png", png_of(awkward_picture()));
  const Image expected = prepare_reference(awkward_picture(), 16);
  for (const char* name : {"a.bmp", "a.tiff"}) {
    run_tool({"convert", png, workspace / name});
    EXPECT_EQ(largest_difference(read_reference(workspace / name, 16, 3), expected), 0) << name;
  }
  EXPECT_TRUE(read_reference(png, 16, 1) == with_channels(expected, 1));
  const std::string bytes = read_file(png);
  for (const fs::path& bad : {workspace / "absent.png", workspace.write("words.png", "no picture"),
                              workspace.write("half.png", bytes.substr(0, bytes.size() / 2)),
                              workspace.write("tiny.png", png_of(gradient(8, 8)))}) {
    EXPECT_THAT(refusal_of([&] { read_reference(bad, 16, 3); }), HasSubstr(bad.string()));
  }
}

}  // namespace
}  // namespace calotype::test
