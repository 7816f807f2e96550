#include "core/checkpoints/listing.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <future>

#include "tests/checkpoints/written_checkpoint.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::string event_line(const std::string& type, int64_t step, const std::string& loss = "9") {
  return cat(R"({"type":")", type, R"(","time":1,"attempt":1,"metrics":{"loss":)", loss, R"(},"step":)", step,
             "}\n");
}

class CheckpointListing : public testing::Test {
 protected:
  CheckpointListing() {
    create_folders(run.path());
    run.write_identity();
  }
  void append(const std::string& text) const {
    File(run.events_file(), O_WRONLY | O_CREAT | O_APPEND).write(text);
  }

  Workspace workspace;
  RunFolder run{workspace / "run"};
};

TEST_F(CheckpointListing, PinnedOnesStayAndDoNotCountAgainstKeep) {
  for (const int64_t step : {1, 2, 3, 4, 5}) write_empty_checkpoint(run, step);
  for (const int64_t step : {1, 5}) ASSERT_TRUE(set_pinned(checkpoint_at(run, step), true));
  write_note(checkpoint_at(run, 1), "good");
  EXPECT_EQ(checkpoint_at(run, 1).find_damage(), std::nullopt);
  apply_retention(run, 2);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(1, 3, 4, 5));
  EXPECT_FALSE(set_pinned(checkpoint_at(run, 2), true));
  set_pinned(checkpoint_at(run, 1), false);
  apply_retention(run, 2);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(3, 4, 5));
}

TEST_F(CheckpointListing, APinThatComesAfterRetentionHasChosenStillHolds) {
  for (const int64_t step : {1, 2, 3}) write_empty_checkpoint(run, step);
  std::future<void> retention;
  {
    // As a pin does, but slowly: retention has time to choose both, and may remove neither.
    const File turn = take_turn(run.path() / ".checkpoints.lock");
    retention = std::async(std::launch::async, [&] { apply_retention(run, 1); });
    EXPECT_EQ(retention.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
    write_pin(checkpoint_at(run, 1), true);
  }
  retention.get();
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(1, 3));
}

TEST_F(CheckpointListing, ValidationForgetsAbandonedStepsAndWaitsForWholeLines) {
  ValidationLosses losses(run);
  EXPECT_FALSE(losses.update());
  const std::string last = event_line("validation", 40, "0.1");
  append(event_line("validation", 10, "0.5") + event_line("validation", 20, "0.4") + event_line("start", 10) +
         event_line("step", 20) + event_line("validation", 30, "null") + "\"type\":\"validation\" torn\n" +
         last.substr(0, 30));
  EXPECT_TRUE(losses.update());
  EXPECT_THAT(losses.by_step(), ElementsAre(Pair(10, 0.5)));
  append(last.substr(30));
  EXPECT_TRUE(losses.update());
  EXPECT_THAT(losses.by_step(), ElementsAre(Pair(10, 0.5), Pair(40, 0.1)));
  EXPECT_FALSE(losses.update());
}

TEST_F(CheckpointListing, ALongLogIsReadOnceUnlessItIsReplaced) {
  std::string steps;
  for (int step = 0; step < 40'000; ++step) steps += event_line("step", step);
  append(event_line("validation", 1, "0.5") + steps);
  ValidationLosses(run).update();

  // A change to what has been read goes unseen, which shows that it is not read again.
  File(run.events_file(), O_WRONLY).write(event_line("validation", 1, "0.7"));
  append(event_line("validation", 2, "0.25"));
  ValidationLosses later(run);
  later.update();
  EXPECT_THAT(later.by_step(), ElementsAre(Pair(1, 0.5), Pair(2, 0.25)));

  write_file(run.events_file(), event_line("validation", 3, "0.125") + steps + steps);
  later.update();
  EXPECT_THAT(later.by_step(), ElementsAre(Pair(3, 0.125)));
}

TEST_F(CheckpointListing, OnlyScoresWithTheSameSettingsCompete) {
  write_report(write_empty_checkpoint(run, 10), 100, 30);
  write_report(write_empty_checkpoint(run, 20), 100, 20);
  write_report(checkpoint_at(run, 10), 5000, 1);
  write_report(write_empty_checkpoint(run, 30), 7, 2);
  write_file(evaluations_of(checkpoint_at(run, 30)) / "other.json", "[");
  const CheckpointRecords records = list_checkpoints(run);
  ASSERT_EQ(records.size(), 3U);
  EXPECT_EQ(records[0].scores.size(), 2U);
  EXPECT_EQ(records[0].scores[0].frechet_distance, 30);
  EXPECT_THAT((std::vector{records[0].has_best_score, records[1].has_best_score, records[2].has_best_score}),
              ElementsAre(false, true, false));
  EXPECT_FALSE(records[2].has_usual_score);
}

TEST_F(CheckpointListing, TheListerSeesEveryChangeAndOtherwiseKeepsItsList) {
  CheckpointLister lister;
  const CheckpointFolder checkpoint = write_empty_checkpoint(run, 10);
  const auto first = lister.list(run);
  append(event_line("step", 11));
  EXPECT_EQ(lister.list(run), first);
  for (const char* note : {"one", "two"}) {
    write_note(checkpoint, note);
    EXPECT_EQ(lister.list(run)->at(0).note, note);
  }
  write_report(checkpoint, 4, 1);
  EXPECT_EQ(lister.list(run)->at(0).scores.size(), 1U);
  append(event_line("validation", 10, "2"));
  EXPECT_EQ(lister.list(run)->at(0).validation_loss, 2);
  for (const int64_t step : {3, 7, 11}) create_folders(run.previews() / step_folder_name(step));
  EXPECT_EQ(lister.list(run)->at(0).preview_step, 7);
  create_folders(checkpoint_at(run, 20).path());
  EXPECT_THAT(lister.list(run)->at(1).problem, testing::HasSubstr("manifest.json"));
}

}  // namespace
}  // namespace calotype::test
