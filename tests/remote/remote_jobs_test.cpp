// Jobs of several ranks and machines, the queue and Slurm, each at the far end of a connection.
#include <csignal>

#include "tests/remote/remote_fixture.h"
#include "tests/support/slurm_cluster.h"

namespace calotype::test {
namespace {

class RemoteJob : public OverSsh {
 protected:
  /// Asks the host until it holds.
  bool hears(const std::function<bool(const RunStatus&)>& condition) const {
    return eventually([&] { return control("sync").status == 0 && condition(status()); });
  }
  pid_t process_of(int rank) const { return events("start").back().at("processes").at(rank).at("pid"); }
  void TearDown() override { server.reset(); }  // its runs are ended while the cluster is there

  std::optional<SlurmCluster> cluster;
};

TEST_F(RemoteJob, ARankThatIsKilledWhileNobodyWatchesIsReportedAfterwards) {
  const Outcome launched = launch({"train.steps=1e9", "parallel.sharding=zero3"}, {"--ranks", "2"});
  ASSERT_EQ(launched.status, 0) << launched.err;
  ASSERT_TRUE(hears([](const RunStatus& now) { return now.checkpoint_step.has_value(); }));
  EXPECT_EQ(events("ranks").back()["ranks"].size(), 2U);

  server->cut();
  ASSERT_EQ(::kill(process_of(1), SIGKILL), 0);
  ASSERT_TRUE(eventually([&] { return read_status(original()).state == RunState::Failed; }));
  EXPECT_EQ(asked_status()["state"], "running");  // as last heard
  server->start();
  const Json heard = asked_status();
  EXPECT_EQ(heard["state"], "failed");
  EXPECT_THAT(heard.value("reason", ""), HasSubstr("Rank 1"));

  const int64_t saved = heard["checkpoint_step"];
  ASSERT_EQ(control("resume", {"--set", cat("train.steps=", saved + 2)}).status, 0);
  EXPECT_EQ(final_state(), "finished");
  EXPECT_THAT(steps_of("start"), ElementsAre(0, saved));
}

TEST_F(RemoteJob, SpansTwoHostsThatShareNoFolder) {
  const SshServer second(workspace / "second");
  save_host(second.host("box"));
  EXPECT_THAT(launch({}, {"--host", "box", "--queue"}).err, HasSubstr("--queue cannot be used with several"));
  create_folders(server->home() / "only on lab");
  EXPECT_THAT(launch({"data.path=~/only on lab"}, {"--host", "box"}).err, HasSubstr("does not exist on box"));

  const Outcome launched = launch({"train.steps=4"}, {"--host", "box", "--copy-data"});
  ASSERT_EQ(launched.status, 0) << launched.err;
  ASSERT_EQ(final_state(), "finished");
  EXPECT_THAT(status().remote->hosts, ElementsAre("lab", "box"));
  EXPECT_FALSE(files_under(second.home() / ".local/share/calotype/data").empty());

  const Outcome resumed = control("resume", {"--set", "train.steps=6"});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(final_state(), "finished");
  EXPECT_THAT(steps_of("step"), ElementsAre(1, 2, 3, 4, 5, 6));
  for (const Json& start : events("start")) EXPECT_EQ(start["ranks"], 2);
}

TEST_F(RemoteJob, WaitsInTheQueueOfTheHost) {
  const Outcome swept = run_calotype(
      {"sweep", config, "--host", "lab", "--set", "train.steps=1e9", "--vary", "train.seed=1,2", "--json"});
  ASSERT_EQ(swept.status, 0) << swept.err;
  const RunFolder first(swept.json()[0]["path"].get<std::string>());
  const RunFolder second(swept.json()[1]["path"].get<std::string>());
  ASSERT_EQ(launch({"train.steps=2"}, {"--queue"}).status, 0);
  EXPECT_EQ(status().state, RunState::Queued);
  EXPECT_NE(status().reason, "");
  EXPECT_EQ(run_calotype({"queue", "--json"}).json()["jobs"].size(), 0U);
  const Json jobs = run_calotype({"queue", "--host", "lab", "--json"}).json()["jobs"];
  ASSERT_EQ(jobs.size(), 3U);
  ASSERT_EQ(jobs[1]["path"], SshServer::original_of(second).path().string());

  ASSERT_EQ(run_calotype({"queue", "remove", jobs[1]["path"], "--host", "lab"}).status, 0);
  ASSERT_EQ(run_calotype({"stop", first.path()}).status, 0);
  EXPECT_EQ(final_state(), "finished");
  EXPECT_EQ(run_calotype({"status", second.path(), "--json"}).json()["state"], "stopped");
}

TEST_F(RemoteJob, GoesToSlurmThroughALoginNode) {
  SKIP_WITHOUT(SlurmCluster::obstacle());
  cluster.emplace(workspace / "slurm");
  Host login = server->host("lab");
  login.setup = "export SLURM_CONF=" + shell_quoted(cluster->config_file());
  save_host(login);
  const Outcome refused = launch({}, {"--slurm", "--partition", "none such"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("on lab: "), HasSubstr("partition")));

  const Outcome submitted = launch({"train.steps=3"}, {"--slurm", "--partition", "closed", "--time", "10",
                                                       "--sbatch=--comment=it's $mine"});
  ASSERT_EQ(submitted.status, 0) << submitted.err;
  const Json pending = asked_status();
  EXPECT_EQ(pending["state"], "queued");
  EXPECT_THAT(pending.value("reason", ""), HasSubstr("is pending: PartitionDown"));
  EXPECT_EQ(cluster->ask({"squeue", "-h", "-o", "%l %k"}), "10:00 it's $mine");
  ASSERT_EQ(control("stop").status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);

  ASSERT_EQ(control("resume", {"--partition", "low"}).status, 0);
  EXPECT_EQ(final_state(), "finished");
  EXPECT_NE(status().slurm_job, pending.value("slurm_job", ""));
  EXPECT_THAT(steps_of("step"), ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace calotype::test
