#include "core/base/random.h"
#include "core/run/checkpoint_index.h"
#include "core/run/loss_ledger.h"
#include "tests/data_page/data_commands.h"
#include "tests/data_page/swapped_labels.h"
#include "tests/support/needs.h"
#include "tests/support/ssh_server.h"

namespace calotype::test {
namespace {

TEST(LossLedger, JudgesALossByItsNoiseLevelAndItsTime) {
  constexpr uint64_t kAlwaysNoisy = 0;
  constexpr uint64_t kBad = 1;
  LossLedger ledger;
  RandomStream random(0, "losses");
  for (int64_t step = 1; step <= 1000; ++step) {
    for (uint64_t id = 0; id < 20; ++id) {
      const double level = id == kAlwaysNoisy ? 0.9 : random.uniform();
      const double usual = (1 + 10 * level) * (1 + 5.0 / static_cast<double>(step));
      ledger.add(step, id, level, usual * (0.9 + 0.2 * random.uniform()) * (id == kBad ? 1.2 : 1));
    }
  }
  EXPECT_EQ(ledger.highest(1).at(0).id, kBad);
  EXPECT_GT(ledger.find(kBad)->relative, 1.5);
  EXPECT_NEAR(ledger.find(kAlwaysNoisy)->relative, 0, 0.5);
}

TEST_F(MixedData, TheRankingIsExactAcrossResumesAndAlikeOnTwoRanks) {
  ASSERT_EQ(train().status, 0);
  const std::string unbroken = read_file(run.path() / kLossLedgerFile);
  const Json ranked = answer_to({"data", run.path(), "--sort", "loss"});
  EXPECT_EQ(ranked["ranking"]["loss_step"], 48);
  EXPECT_EQ(names_in(events("ranking").at(1)["samples"]).at(0), names_in(ranked["samples"]).at(0));

  fs::remove_all(checkpoint_at(run, 48).path());
  ASSERT_EQ(train().status, 0);
  EXPECT_TRUE(read_file(run.path() / kLossLedgerFile) == unbroken);

  fs::remove_all(run.path());
  ASSERT_EQ(train({"parallel.ranks=2"}).status, 0);
  const Json shared = answer_to({"data", run.path(), "--sort", "loss"})["samples"];
  ASSERT_EQ(names_in(shared), names_in(ranked["samples"]));
  EXPECT_NEAR(shared[0]["relative_loss"], ranked["samples"][0]["relative_loss"], 0.01);
}

/// The short form of `scripts/acceptance swapped-labels`.
TEST(SwappedLabels, HalfAreInTheTopTenthOfTheCheck) {
  const SmallRun small;
  const std::set<std::string> swapped =
      write_swapped_garments(small.workspace / "garments", 300, {1, 4, 7}, 3);
  const Outcome trained = small.train(
      {"data.path=" + (small.workspace / "garments").string(), "data.max_samples=300", "data.batch_size=32",
       "model.pixel_patch=7", "model.width=64", "model.depth=1", "method.time_mean=0.8",
       "optimizer.learning_rate=5e-3", "train.steps=200", "checkpoint.every=0"});
  ASSERT_EQ(trained.status, 0) << trained.err;
  EXPECT_EQ(answer_to({"check-captions", small.run.path()})["samples"], 300);
  const Json top = answer_to({"data", small.run.path(), "--sort", "mismatch", "--limit", "30"})["samples"];
  EXPECT_GE(
      std::ranges::count_if(names_in(top), [&](const std::string& name) { return swapped.contains(name); }),
      3);
}

TEST_F(MixedData, AMirrorShowsItsHostsDataOrWhatIsKnownHere) {
  SKIP_WITHOUT(SshServer::obstacle());
  SshServer server(workspace / "server");
  save_host(server.host("lab"));
  ASSERT_EQ(run_calotype({"train", config, "--run", run.path(), "--host", "lab"}).status, 0);
  ASSERT_EQ(control("sync", {"--follow"}).status, 0);
  const Json highest = events("ranking").at(1)["samples"][0];

  const std::vector<Json> answers = served(run.path(), {{{"ask", "thumbnails"}, {"ids", {0, 7}}}});
  ASSERT_EQ(answers.size(), 2U);
  EXPECT_FALSE(answers[0]["summary"].contains("stand_in"));
  EXPECT_THAT(names_in(answers[1]["samples"]), ElementsAre("cats/tall.png", "dogs/5.png"));
  EXPECT_GT(answers[1]["samples"][1]["uses"], 0);  // which only the host knows
  EXPECT_EQ(answer_to({"caption", run.path(), "cats/tall.png"})["text"], "A tall cat");

  server.cut();
  const Json here = answer_to({"data", run.path(), "--sort", "loss"});
  EXPECT_THAT(here["stand_in"], HasSubstr("lab"));
  EXPECT_EQ(here["samples"][0]["relative_loss"], highest["relative_loss"]);
  fs::remove_all(workspace / "pictures");
  const Json names = served(run.path(), {}).at(0)["summary"];
  EXPECT_THAT(names["problem"], HasSubstr("lab"));
  EXPECT_EQ(names["highest"][0], highest);
}

}  // namespace
}  // namespace calotype::test
