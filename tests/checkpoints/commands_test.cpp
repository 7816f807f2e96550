#include "core/run/checkpoint_marks.h"
#include "core/run/preview_index.h"
#include "tests/remote/remote_fixture.h"
#include "tests/support/model_run.h"

namespace calotype::test {
namespace {

Outcome on_checkpoints(const RunFolder& run, const std::string& command, const Words& flags) {
  return run_calotype(Words{"checkpoints", command, run.path()} + flags);
}

using CheckpointCommands = ModelRun;

TEST_F(CheckpointCommands, ListNoteBranchAndDelete) {
  ASSERT_TRUE(succeeds(train({"preview.every=6", "validation.every=4", "data.validation_fraction=0.1"})));
  const std::string note = "--json \"a\" $b\n<i>c</i>";
  ASSERT_TRUE(succeeds(on_checkpoints(run, "note", {"--step", "8", "--text", note})));
  ASSERT_TRUE(succeeds(run_calotype({"checkpoints", "pin", checkpoint_at(run, 4).path()})));
  const Json list = run_calotype({"checkpoints", "--json"}).json();
  ASSERT_EQ(list.size(), 3U);
  EXPECT_EQ(list[0]["pinned"], true);
  EXPECT_EQ(list[1]["note"], note);
  EXPECT_EQ(list[1]["bytes"], checkpoint_at(run, 8).size_bytes());
  EXPECT_EQ(list[1]["roles"], checkpoint_at(run, 8).roles());
  EXPECT_EQ(list[1]["validation_loss"], events("validation")[2]["metrics"]["loss"]);
  EXPECT_EQ(list[1]["thumbnail"], (preview_folder(run, 6) / "000.png").string());
  EXPECT_TRUE(fs::exists(list[1]["thumbnail"].get<std::string>()));
  EXPECT_EQ(*std::ranges::min_element(
                list, {}, [](const Json& entry) { return entry["validation_loss"].get<double>(); }),
            *std::ranges::find_if(list, [](const Json& entry) { return entry["best_validation"] == true; }));

  // A branch has the history so far, trains to the same bytes, and touches nothing of the original.
  const RunFolder original = run;
  const std::string last_weights = weights_at(12);
  const Curve losses = curve();
  const std::string log = read_file(run.events_file());
  run = RunFolder(
      on_checkpoints(original, "branch", {"--step", "8", "--json"}).json()["path"].get<std::string>());
  EXPECT_EQ(status().state, RunState::Stopped);
  EXPECT_EQ(steps_of("step").back(), 8);
  EXPECT_THAT(steps_in(run.previews()), ElementsAre(0, 6));
  ASSERT_TRUE(succeeds(control("resume", {"--foreground"})));
  EXPECT_EQ(weights_at(12), last_weights);
  EXPECT_EQ(curve(), losses);
  EXPECT_EQ(read_file(original.events_file()), log);

  EXPECT_TRUE(is_refused(on_checkpoints(original, "delete", {}), {"--step"}));
  EXPECT_TRUE(is_refused(on_checkpoints(original, "delete", {"--step", "5"}), {"12, 8, 4"}));
  EXPECT_TRUE(is_refused(on_checkpoints(original, "delete", {"--step", "8", "--step", "4"}), {"pinned"}));
  EXPECT_TRUE(is_refused(on_checkpoints(original, "delete", {"--step", "8", "--copy"}), {"not a copy"}));
  EXPECT_TRUE(is_refused(on_checkpoints(original, "note", {}), {"--text"}));
  EXPECT_TRUE(is_refused(run_calotype({"checkpoints", "delete", original.previews() / step_folder_name(12)}),
                         {"neither"}));
  EXPECT_THAT(steps_in(original.checkpoints()), ElementsAre(4, 8, 12));
  ASSERT_TRUE(succeeds(on_checkpoints(original, "delete", {"--step", "8", "--step", "12"})));
  EXPECT_EQ(std::distance(fs::directory_iterator(original.checkpoints()), {}), 2);  // step 4 and its pin
  EXPECT_EQ(checkpoint_at(run, 8).find_damage(), std::nullopt);
}

TEST_F(CheckpointCommands, ALiveRunKeepsItsPinnedAndItsNewest) {
  ASSERT_TRUE(
      succeeds(Process(train_command({"train.steps=100000", "checkpoint.every=0", "checkpoint.keep=1"}) +
                       Words{"--detach"})
                   .wait()));
  const auto save_later_step = [&] {
    EXPECT_TRUE(reaches_step(status().checkpoint_step.value_or(0) + 1));
    EXPECT_TRUE(succeeds(control("save")));
    return status().checkpoint_step.value_or(-1);
  };
  const int64_t first = save_later_step();
  EXPECT_TRUE(is_refused(on_checkpoints(run, "delete", {"--step", cat(first), "--force"}),
                         {"running", "stop the run"}));
  ASSERT_TRUE(succeeds(on_checkpoints(run, "pin", {})));
  save_later_step();
  const int64_t third = save_later_step();
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(first, third));
}

TEST_F(CheckpointCommands, AStepThatIsWrittenAgainLosesTheScoresOfItsOldWeights) {
  const CheckpointFolder last = checkpoint_at(run, 8);
  ASSERT_TRUE(succeeds(Process(train_command({"train.steps=8", "checkpoint.every=4"})).wait()));
  write_note(last, "old");
  create_folders(evaluations_of(last));
  remove_unless_pinned(last);  // as retention would
  ASSERT_TRUE(succeeds(Process(train_command({"train.steps=8", "checkpoint.every=4"})).wait()));
  ASSERT_TRUE(last.is_checkpoint());
  EXPECT_EQ(read_note(last), "");
  EXPECT_FALSE(fs::exists(evaluations_of(last)));
}

TEST_F(CheckpointCommands, ARunNeedsItsStartBeforeItHasSavedAnything) {
  ASSERT_TRUE(succeeds(Process(train_command({"train.steps=4"})).wait()));
  const RunFolder first = run;
  run = RunFolder(workspace / "second");
  ASSERT_TRUE(succeeds(Process(train_command({"train.steps=100000", "checkpoint.every=0",
                                              "model.path=" + first.path().string()}) +
                               Words{"--detach"})
                           .wait()));
  ASSERT_TRUE(reaches_step(1));
  const auto is_needed = [&] {
    return is_refused(on_checkpoints(first, "delete", {"--step", "4"}), {"second", "--force"});
  };
  ASSERT_TRUE(succeeds(control("pause")));
  EXPECT_EQ(events("start").at(0)["needs"], Json::array({checkpoint_at(first, 4).path().string()}));
  fs::rename(run.log_file(), workspace / "log");
  EXPECT_TRUE(is_needed());
  // An older run has it only in its log.
  fs::rename(workspace / "log", run.log_file());
  std::string older = read_file(run.events_file());
  write_file(run.events_file(), older.replace(older.find("started_from"), 1, "_"));
  EXPECT_TRUE(is_needed());
}

using CheckpointsOverSsh = OverSsh;

TEST_F(CheckpointsOverSsh, ActOnTheHostAndAreListedWithoutIt) {
  ASSERT_EQ(launch({"validation.every=4", "data.validation_fraction=0.1"}).status, 0);
  ASSERT_EQ(final_state(), "finished");
  const auto list = [&] { return control("checkpoints", {"--json"}).json(); };
  ASSERT_TRUE(succeeds(on_checkpoints(run, "pin", {"--step", "4"})));
  ASSERT_TRUE(succeeds(on_checkpoints(run, "note", {"--step", "8", "--text", "-it's $good"})));
  EXPECT_TRUE(is_pinned(checkpoint_at(original(), 4)));
  EXPECT_EQ(read_note(checkpoint_at(original(), 8)), "-it's $good");
  EXPECT_TRUE(is_refused(on_checkpoints(run, "delete", {"--step", "4"}), {"pinned"}));
  EXPECT_TRUE(is_refused(on_checkpoints(run, "fork", {}), {"fetch"}));
  EXPECT_THAT(on_checkpoints(run, "fork", {"--there"}).out,
              HasSubstr(checkpoint_at(original(), 12).path().string()));

  for (const char* step : {"8", "12"}) ASSERT_TRUE(succeeds(control("fetch", {"--step", step})));
  ASSERT_TRUE(succeeds(on_checkpoints(run, "delete", {"--step", "12", "--copy"})));
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(8));
  EXPECT_THAT(steps_in(original().checkpoints()), ElementsAre(4, 8, 12));
  const RunFolder branch(
      on_checkpoints(run, "branch", {"--step", "4", "--json"}).json()["path"].get<std::string>());
  EXPECT_THAT(steps_in(SshServer::original_of(branch).checkpoints()), ElementsAre(4));

  remove_unless_pinned(checkpoint_at(original(), 8));  // as the host's retention would
  EXPECT_TRUE(is_refused(on_checkpoints(run, "delete", {"--step", "8", "--copy"}), {"not a copy"}));
  const Json heard = list();
  ASSERT_EQ(heard.size(), 3U);
  EXPECT_EQ(heard[0]["here"], false);
  EXPECT_EQ(heard[0]["host"], "lab");
  EXPECT_EQ(heard[0]["bytes"], checkpoint_at(original(), 4).size_bytes());
  EXPECT_TRUE(heard[0]["validation_loss"].is_number());
  EXPECT_TRUE(heard[1]["here"] == true && heard[1]["host"].is_null());
  EXPECT_EQ(heard[1]["note"], "-it's $good");

  server->cut();
  EXPECT_EQ(list(), heard);
  EXPECT_EQ(on_checkpoints(run, "unpin", {"--step", "4"}).status, 1);
  EXPECT_TRUE(succeeds(on_checkpoints(run, "pin", {"--step", "8"})));
  server->start();
  ASSERT_TRUE(succeeds(control("fetch")));
  ASSERT_TRUE(succeeds(on_checkpoints(run, "delete", {"--step", "12"})));
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(8));
  EXPECT_THAT(steps_in(original().checkpoints()), ElementsAre(4));
}

}  // namespace
}  // namespace calotype::test
