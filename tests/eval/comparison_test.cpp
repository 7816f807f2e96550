#include "core/eval/comparison.h"

#include <numeric>

#include "core/eval/distances.h"
#include "core/formats/idx.h"
#include "core/media/image_ops.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

/// sin(pace * i^2), row after row.
Tensor scattered(int64_t rows, int64_t width, double pace) {
  return at::sin(pace * at::arange(rows * width, at::kDouble).square()).view({rows, width});
}

// The expected values are from NumPy and scipy.linalg.sqrtm, by the textbook formulas.
TEST(Distances, MatchSciPy) {
  const Tensor a = scattered(40, 6, 0.37);
  const Tensor b = 1.5 * scattered(30, 6, 0.91) + 0.25;
  EXPECT_NEAR(frechet_distance(a, b), 1.5246404710680685, 1e-9);
  EXPECT_NEAR(kernel_distance(a, b), 0.31607594014960405, 1e-9);

  // Fewer vectors than dimensions. There sqrtm itself is good to the root of the rounding error.
  const Tensor few = scattered(5, 12, 0.37);
  const Tensor others = 1.5 * scattered(7, 12, 0.91) + 0.25;
  EXPECT_NEAR(frechet_distance(few, others), 15.311360602711513, 1e-6);
  EXPECT_NEAR(kernel_distance(few, others), 0.4171066810081494, 1e-9);
}

TEST(Distances, FrechetOfAShiftAndOfAStretch) {
  const Tensor a = scattered(20, 32, 0.37);
  const Tensor centred = a - a.mean(0);
  EXPECT_NEAR(frechet_distance(a, a), 0, 1e-9);
  EXPECT_NEAR(frechet_distance(a, a + 0.5), 32 * 0.25, 1e-9);
  EXPECT_NEAR(frechet_distance(centred, 3 * centred), 4 * a.var(0).sum().item<double>(), 1e-9);
}

TEST(Distances, NeighboursAreFoundAcrossBlocks) {
  const int64_t count = 4200;                                            // more pairs than one block holds
  const Tensor angles = at::arange(count, at::kDouble).square() * 1e-7;  // each is nearest the one before
  const Tensor points = at::stack({angles.cos(), angles.sin()}, 1);
  const Tensor rows = at::arange(count);
  const Neighbours found = nearest_by_cosine(2 * points, points, rows);
  EXPECT_TRUE(is_near(found.rows.slice(0, 10), rows.slice(0, 10) - 1, 0));
  EXPECT_TRUE(is_near(found.distances.slice(0, 10), 1 - angles.diff().slice(0, 9).cos(), 1e-12));
}

/// Fashion-MNIST's pictures stand in for samples and for data, with a mirror-blind sum of pixels as features.
class Copying : public testing::Test {
 protected:
  static constexpr int64_t kData = 600;

  PictureSource pictures(int64_t count, const std::function<int64_t(int64_t)>& which,
                         bool mirrored = false) const {
    return {count, [=, this](const std::vector<int64_t>& indices) {
              std::vector<Image> images;
              for (const int64_t index : indices) {
                const auto first = fashion_.values.begin() + which(index) * 784;
                const Image image = {28, 28, 1, {first, first + 784}};
                images.push_back(mirrored ? mirror(image) : image);
              }
              return images;
            }};
  }

  static Comparison compare(const PictureSource& samples, const PictureSource& real,
                            int64_t reference_count) {
    std::vector<int64_t> reference(reference_count);
    std::iota(reference.begin(), reference.end(), 0);
    return compare_pictures(samples, real, reference,
                            [](const Tensor& x) { return (x + x.flip(3)).flatten(1); }, {});
  }

  IdxArray fashion_ = read_idx(fashion_mnist() / "t10k-images-idx3-ubyte.gz");
  PictureSource data_ = pictures(kData, std::identity());
};

TEST_F(Copying, CopiesAreTracedToTheirSourceEvenMirroredAndOutsideTheReference) {
  for (const int64_t reference : {int64_t{50}, kData}) {
    const Comparison result =
        compare(pictures(40, [](int64_t i) { return 599 - 13 * i; }, true), data_, reference);
    for (int64_t i = 0; i < 40; ++i) EXPECT_EQ(result.nearest.at(i).picture, 599 - 13 * i);
    EXPECT_NEAR(result.sample_median, 0, 1e-9);
    EXPECT_GT(result.real_median, 0.01);
    EXPECT_EQ(result.close_share, 1);
  }
}

TEST_F(Copying, FreshPicturesAreAsFarAsTheRealOnesFromEachOther) {
  for (const int64_t reference : {int64_t{200}, kData}) {
    const Comparison result = compare(pictures(200, [](int64_t i) { return kData + i; }), data_, reference);
    EXPECT_LT(result.close_share, 0.12);
    EXPECT_NEAR(result.sample_median / result.real_median, 1, 0.25);
  }
}

TEST_F(Copying, DuplicatesInTheDataDoNotHideCopies) {
  const Comparison result =
      compare(pictures(20, std::identity()), pictures(100, [](int64_t i) { return i % 70; }), 100);
  EXPECT_GT(result.real_close, 1e-3);
  EXPECT_EQ(result.close_share, 1);
}

}  // namespace
}  // namespace calotype::test
