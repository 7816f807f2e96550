#include <fcntl.h>

#include "tests/remote/remote_fixture.h"

namespace calotype::test {
namespace {

class Mirror : public OverSsh {
 protected:
  void expect_like_the_original() const {
    EXPECT_EQ(read_file(run.events_file()), read_file(original().events_file()));
    EXPECT_EQ(read_file(run.log_file()), read_file(original().log_file()));
    EXPECT_EQ(read_file(run.config_file()), read_file(original().config_file()));
    EXPECT_TRUE(files_under(run.previews()) == files_under(original().previews()));
  }
};

TEST_F(Mirror, EveryControlWorksAndALostConnectionCostsNothing) {
  const std::string name = R"(it's "my" $HOME; `id` \n)";
  const Outcome launched =
      launch({"train.steps=1e9", "checkpoint.every=0", "preview.every=20", "train.name=" + name});
  ASSERT_EQ(launched.status, 0) << launched.err;
  EXPECT_EQ(launched.out, run.path().string() + "\n");
  EXPECT_TRUE(is_inside(original().path(), server->home()));
  EXPECT_EQ(status().name, name);

  Process follower(calotype_command({"sync", run.path(), "--follow"}));
  ASSERT_TRUE(reaches_step(2));
  server->cut();
  ASSERT_TRUE(eventually([&] { return !status().remote->problem.empty(); }));
  const int64_t cut_at = read_status(original()).step;
  const Json cut_off = asked_status();
  EXPECT_EQ(cut_off["state"], "running");
  EXPECT_EQ(cut_off["remote"]["connected"], false);
  EXPECT_THAT(control("status").out, HasSubstr("Cannot reach lab"));
  EXPECT_EQ(control("pause").status, 1);
  ASSERT_TRUE(eventually([&] { return read_status(original()).step > cut_at + 20; }));
  server->start();
  ASSERT_TRUE(reaches_step(cut_at + 20));

  ASSERT_EQ(control("pause").status, 0);
  ASSERT_EQ(status().state, RunState::Paused);
  const int64_t step = status().step;
  EXPECT_THAT(control("preview").out, HasSubstr(run.previews().string()));
  EXPECT_EQ(PreviewIndex::read(preview_folder(run, step))->samples.size(), 2U);
  ASSERT_EQ(control("save").status, 0);
  EXPECT_EQ(status().checkpoint_step, step);
  EXPECT_FALSE(fs::exists(run.checkpoints()));
  EXPECT_EQ(launch({}).status, 2);  // it is still running
  ASSERT_EQ(control("resume").status, 0);
  EXPECT_EQ(run_calotype({"runs", "--json"}).json()[0]["state"], "running");
  ASSERT_EQ(control("stop").status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);
  EXPECT_EQ(follower.wait().status, 0);
  EXPECT_EQ(control("pause").status, 2);
  EXPECT_THAT(train().err, HasSubstr("Add --host lab"));

  const int64_t end = status().step + 2;
  ASSERT_EQ(control("resume", {"--set", cat("train.steps=", end)}).status, 0);
  EXPECT_EQ(final_state(), "finished");
  EXPECT_EQ(status().step, end);
  expect_like_the_original();
}

TEST_F(Mirror, GrowsByWhatIsNewAndFetchesOnlyWholeCheckpoints) {
  ASSERT_EQ(launch({"preview.every=6"}).status, 0);
  ASSERT_EQ(final_state(), "finished");
  expect_like_the_original();

  // What is here is not sent again, a torn line waits for its end, and a long backlog comes in pieces.
  const auto drawn = fs::last_write_time(preview_folder(run, 6) / "grid.png");
  std::string backlog;
  for (int line = 0; line < 40'000; ++line)
    backlog += R"({"type":"later","time":1,"attempt":1,"text":"..."})"
               "\n";
  File(original().events_file(), O_WRONLY | O_APPEND).write(backlog + R"({"type":"to)");
  ASSERT_EQ(control("sync").status, 0);
  EXPECT_TRUE(read_file(run.events_file()) + R"({"type":"to)" == read_file(original().events_file()));
  EXPECT_EQ(fs::last_write_time(preview_folder(run, 6) / "grid.png"), drawn);
  // A power cut there takes an end that the mirror has.
  fs::resize_file(original().events_file(), fs::file_size(run.events_file()) - backlog.size());
  ASSERT_EQ(control("sync").status, 0);
  expect_like_the_original();

  EXPECT_THAT(control("sample", {"--label", "0", "--out", workspace / "one.png"}).err,
              HasSubstr("calotype fetch"));

  // A copy that was cut off goes on: were its first bytes sent again, they would not be found wrong.
  const CheckpointFolder newest = checkpoint_at(original(), 12);
  const fs::path partial = run.checkpoints() / ".fetching" / step_folder_name(12);
  const auto leave_partial_copy = [&](const std::string& start) {
    workspace.write(partial / "manifest.json", read_file(newest.manifest_file()));
    workspace.write(partial / "predictor.safetensors", start);
  };
  leave_partial_copy("wrong");
  EXPECT_THAT(control("fetch").err, HasSubstr("predictor.safetensors does not match its checksum"));
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre());
  leave_partial_copy(read_file(newest.weights_file("predictor")).substr(0, 1000));
  EXPECT_EQ(control("fetch").out, checkpoint_at(run, 12).path().string() + "\n");
  EXPECT_TRUE(files_under(checkpoint_at(run, 12).path()) == files_under(newest.path()));
  EXPECT_EQ(control("fetch", {"--step", "8", "--json"}).json()["step"], 8);
  EXPECT_EQ(control("fetch", {"--step", "7"}).status, 2);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(8, 12));
  const Outcome drew = control("sample", {"--label", "0", "--steps", "2", "--out", workspace / "one.png"});
  EXPECT_EQ(drew.status, 0) << drew.err;

  // A run that has no mirror gets one, once.
  const fs::path moved = server->home() / "moved";
  fs::rename(original().path(), moved);
  EXPECT_EQ(asked_status()["state"], "lost");
  const Outcome adopted = run_calotype({"sync", "~/moved", "--host", "lab"});
  ASSERT_EQ(adopted.status, 0) << adopted.err;
  EXPECT_EQ(read_status(RunFolder(std::string(trim(adopted.out)))).state, RunState::Finished);
  EXPECT_EQ(run_calotype({"sync", moved, "--host", "lab"}).out, adopted.out);
}

}  // namespace
}  // namespace calotype::test
