#include <gmock/gmock.h>

#include "core/base/text.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

// Each was written by the release that brought its format, and is never edited.
TEST(StoredRuns, EveryFormatOpensWholeAndTrainsOn) {
  for (int version = 1; version <= kRunFormatVersion; ++version) {
    const SmallRun small;
    fs::copy(source_path(cat("tests/stored_runs/format-", version)), small.run.path(),
             fs::copy_options::recursive);
    const Json status = small.control("status", {"--json"}).json();
    EXPECT_EQ(status["state"], "finished");
    EXPECT_EQ(status["step"], 4);
    EXPECT_EQ(small.control("inspect").status, 0);
    EXPECT_EQ(small.control("sample", {"--label", "1", "--out", small.workspace / "drawn.png"}).status, 0);

    // The last two steps depend on the weights, the optimiser's moments and the place in the data.
    const double stored_loss = small.events("step").back()["metrics"]["loss"];
    fs::remove_all(small.run.checkpoints() / step_folder_name(4));
    const Outcome resumed = small.control("resume", {"--foreground"});
    ASSERT_EQ(resumed.status, 0) << resumed.err;
    EXPECT_THAT(small.steps_of("step"), testing::ElementsAre(1, 2, 3, 4, 3, 4));
    EXPECT_NEAR(small.events("step").back()["metrics"]["loss"], stored_loss, 1e-4 * stored_loss);
    EXPECT_TRUE(small.events("settings_changed").empty());
  }
}

}  // namespace
}  // namespace calotype::test
