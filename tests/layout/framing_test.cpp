#include "core/data/layout/framing.h"

#include <gtest/gtest.h>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/formats/safetensors.h"
#include "tests/media/pictures.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

TEST(Buckets, MatchKohyasCheckValues) {
  const std::vector<Size> buckets =
      make_buckets({.resolution = 1024, .step = 64, .min_side = 256, .max_side = 2048});
  EXPECT_EQ(buckets.size(), 41);
  const std::vector<std::array<Size, 3>> cases = {{{{1920, 1080}, {1365, 768}, {1344, 768}}},
                                                  {{{3000, 2000}, {1248, 832}, {1216, 832}}},
                                                  {{{1080, 1350}, {922, 1152}, {896, 1152}}},
                                                  {{{500, 500}, {1024, 1024}, {1024, 1024}}}};
  for (const auto& [picture, resized, bucket] : cases) {
    const Framing framing = bucket_framing(picture, nearest_bucket(buckets, picture));
    EXPECT_EQ(framing.resized, resized);
    EXPECT_EQ(framing.target, bucket);
  }
}

TEST(Buckets, WithoutUpscalingSmallPicturesKeepTheirSize) {
  EXPECT_EQ(shrinking_bucket_framing({500, 300}, {}).resized, (Size{500, 300}));
  EXPECT_EQ(shrinking_bucket_framing({500, 300}, {}).target, (Size{448, 256}));
  EXPECT_EQ(shrinking_bucket_framing({1920, 1080}, {}).target, (Size{1344, 768}));
  EXPECT_EQ(shrinking_bucket_framing({500, 20}, {}).target, (Size{448, 64}));
}

TEST(Framings, NativeSizesMatchTheReference) {
  const Json cases = read_json_file(source_path("tests/reference/nit/cases.json"))["native_resize"];
  ASSERT_EQ(cases.size(), 10);
  for (const Json& known : cases) {
    const Framing framing = native_framing({known["w"], known["h"]}, known["min"], known["max"]);
    EXPECT_EQ(framing.target, (Size{known["out"][0], known["out"][1]})) << known;
  }
}

TEST(Framings, PixelsMatchTheReference) {
  const fs::path folder = source_path("tests/reference/nit");
  const Safetensors cases = read_safetensors(folder / "cases.safetensors");
  const auto expected = [&](const char* name) {
    const StoredTensor& stored = cases.tensors.at(name);
    return Image{static_cast<int>(stored.shape[1]),
                 static_cast<int>(stored.shape[0]),
                 3,
                 {stored.bytes.begin(), stored.bytes.end()}};
  };
  const Image native = read_image(folder / "data/images/0.png");
  const Image fixed = read_image(folder / "data/images/2.png");
  EXPECT_LE(largest_difference(apply_framing(native, native_framing(size_of(native), 32, 2048), 0.5),
                               expected("data.resized0")),
            2);
  EXPECT_LE(largest_difference(apply_framing(fixed, square_framing(size_of(fixed), 64), 0.5),
                               expected("data.resized2")),
            2);
}

TEST(Framings, TheCentreIsHalfTheExcessRoundedDown) {
  for (int excess = 0; excess < 9; ++excess) {
    const Framing framing = {{10 + excess, 10}, {10, 10}};
    EXPECT_EQ(framing.window(0).left, 0);
    EXPECT_EQ(framing.window(0.5).left, excess / 2);
    EXPECT_EQ(framing.window(1).left, excess);
  }
}

TEST(Framings, EveryShapeGetsAUsableSize) {
  RandomStream random(1, "shapes");
  const auto side = [&] { return static_cast<int>(std::exp(random.uniform() * 10)); };
  const BucketOptions options = {.resolution = 256, .step = 32, .min_side = 64, .max_side = 512};
  const std::vector<Size> buckets = make_buckets(options);
  for (int trial = 0; trial < 5000; ++trial) {
    const Size picture = {side(), side()};
    const Framing packed = native_framing(picture, 16, 256, 50);
    ASSERT_LE(packed.target.area(), 50 * 16 * 16);
    for (const Framing& framing :
         {packed, square_framing(picture, 64), shrinking_bucket_framing(picture, options),
          bucket_framing(picture, nearest_bucket(buckets, picture))}) {
      const auto [width, height] = framing.target;
      ASSERT_TRUE(width > 0 && height > 0 && width % 16 == 0 && height % 16 == 0);
      ASSERT_TRUE(framing.resized.width >= width && framing.resized.height >= height);
      ASSERT_LE(framing.target.area(), 1.1 * 256 * 256) << picture.width << "x" << picture.height;
    }
  }
}

}  // namespace
}  // namespace calotype::test
