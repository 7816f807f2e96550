#include "tests/garments/garments.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/formats/idx.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

TEST(GarmentScore, RealPicturesScoreWellAndRepeatsOrWrongClassesDoNot) {
  const IdxArray pictures = read_idx(fashion_mnist() / "train-images-idx3-ubyte.gz");
  const IdxArray labels = read_idx(fashion_mnist() / "train-labels-idx1-ubyte.gz");
  std::vector<GarmentPixels> real;
  std::vector<GarmentPixels> repeated;
  for (size_t label = 0; label < 10; ++label) {
    for (int64_t index = 0; real.size() < 20 * (label + 1); ++index) {
      if (labels.values[index] == label)
        real.emplace_back(&pictures.values[index * 784], &pictures.values[(index + 1) * 784]);
    }
    repeated.insert(repeated.end(), 2, real.back());
  }
  const GarmentScore score = score_garments(real);
  EXPECT_NEAR(score.accuracy, 0.8, 0.08);
  EXPECT_NEAR(score.spread, 1, 0.1);
  EXPECT_EQ(score_garments(repeated).spread, 0);
  EXPECT_LT(score_garments({repeated.rbegin(), repeated.rend()}).accuracy, 0.2);
}

// The shortened form of `scripts/acceptance quickstart`.
TEST(QuickStart, AShortRunAlreadyDrawsTheRequestedClasses) {
  const Workspace workspace;
  const Outcome trained =
      run_calotype({"train", source_path("configs/quickstart.yaml"), "--run", workspace / "run", "--set",
                    "train.steps=700", "--set", "preview.every=0", "--set", "train.threads=1"});
  ASSERT_EQ(trained.status, 0) << trained.err;
  std::vector<std::string> sample = {"sample", workspace / "run", "--count", "10",    "--steps",
                                     "8",      "--threads",       "1",       "--out", workspace / "samples"};
  for (int label = 0; label < 10; ++label) sample.insert(sample.end(), {"--label", cat(label)});
  ASSERT_EQ(run_calotype(sample).status, 0);

  const GarmentScore score = score_garments(read_garments(workspace / "samples"));
  EXPECT_GT(score.accuracy, 0.5);  // chance is 0.1
  EXPECT_GT(score.spread, 0.5);
}

}  // namespace
}  // namespace calotype::test
