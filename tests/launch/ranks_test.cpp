// Several ranks on one machine, under our supervisor and in torchrun's environment.
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <list>
#include <set>

#include "core/base/paths.h"
#include "core/launch/socket.h"
#include "tests/launch/job.h"

namespace calotype::test {
namespace {

class Ranks : public testing::Test, public Job {};

/// The addresses, in the kernel's hexadecimal, at which a process listens for TCP.
Words listening_addresses(pid_t process) {
  std::set<std::string> sockets;
  std::error_code closed;
  for (const auto& entry : fs::directory_iterator(cat("/proc/", process, "/fd")))
    sockets.insert(fs::read_symlink(entry.path(), closed));
  Words addresses;
  for (const char* table : {"tcp", "tcp6"}) {
    std::ifstream file(cat("/proc/", process, "/net/", table));
    for (std::string line; std::getline(file, line);) {
      Words fields = split(line, ' ');
      std::erase(fields, "");
      if (fields[3] == "0A" && sockets.contains(cat("socket:[", fields[9], "]")))
        addresses.push_back(split(fields[1], ':')[0]);
    }
  }
  return addresses;
}

TEST_F(Ranks, ADetachedJobListensOnLoopbackObeysControlsAndResumesOnOtherRanks) {
  const Outcome started = launch({"--ranks", "2", "--detach"}, {kEndless});
  ASSERT_EQ(started.status, 0) << started.err;
  EXPECT_EQ(started.out, run.path().string() + "\n");
  std::vector<pid_t> processes = ranks_of_start(1);
  ASSERT_EQ(processes.size(), 2);
  processes.push_back(parent_of(processes[0]));
  EXPECT_EQ(control("pause").status, 0);
  for (const pid_t process : processes) EXPECT_THAT(listening_addresses(process), testing::Each("0100007F"));
  EXPECT_THAT(listening_addresses(processes[1]), testing::Not(testing::IsEmpty()));
  EXPECT_THAT(launch({"--ranks", "2"}).err, HasSubstr("already being trained"));
  EXPECT_EQ(control("resume", {"--ranks", "3"}).status, 2);
  EXPECT_EQ(control("stop").status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);
  EXPECT_TRUE(eventually([&] { return have_ended(processes); }));

  const int64_t step = status().step;
  const Outcome resumed =
      control("resume", {"--ranks", "3", "--foreground", "--set", cat("train.steps=", step + 2)});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(status().state, RunState::Finished);
  EXPECT_EQ(events("start").back()["ranks"], 3);
  EXPECT_EQ(events("start").back()["step"], step);
}

TEST_F(Ranks, ASignalToTheSupervisorSavesAndStops) {
  size_t start = 0;
  for (const int signal : {SIGINT, SIGTERM}) {
    Process job(command({"--ranks", "2"}, {kEndless, "parallel.restarts=3"}));
    const std::vector<pid_t> ranks = ranks_of_start(++start);
    job.signal(signal);
    EXPECT_EQ(job.wait().status, 0);
    EXPECT_TRUE(have_ended(ranks));
    EXPECT_EQ(status().state, RunState::Stopped);
    EXPECT_EQ(status().checkpoint_step, steps_of("step").back());
  }
}

TEST_F(Ranks, AKilledRankEndsTheJobAndIsNamedEverywhere) {
  for (const size_t victim : {0, 1}) {
    Process job(command({"--ranks", "2"}, {kEndless}));
    const std::vector<pid_t> ranks = ranks_of_start(victim + 1);
    ::kill(ranks.at(victim), SIGKILL);
    const Outcome outcome = job.wait();
    const auto names_it = HasSubstr(cat("Rank ", victim, " on ", host_name(), " was killed by signal 9"));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(have_ended(ranks));
    EXPECT_EQ(status().state, RunState::Failed);
    EXPECT_THAT(outcome.err, names_it);
    EXPECT_THAT(status().reason, names_it);
    EXPECT_THAT(events("state").back()["reason"].get<std::string>(), names_it);
    EXPECT_THAT(log(), names_it);
  }
}

TEST_F(Ranks, AHungRankIsNamedAndRemovedAndTheJobRestartsAsOftenAsAllowed) {
  Process job(command({"--ranks", "2"}, {kEndless, "parallel.timeout=3", "parallel.restarts=1"}));
  const std::vector<pid_t> first = ranks_of_start(1);
  ::kill(first[0], SIGSTOP);
  const std::vector<pid_t> second = ranks_of_start(2);
  EXPECT_TRUE(have_ended(first));
  ::kill(second[1], SIGSTOP);
  EXPECT_EQ(job.wait().status, 1);
  EXPECT_TRUE(have_ended(second));
  ASSERT_EQ(events("restart").size(), 1);
  EXPECT_THAT(events("restart")[0]["cause"].get<std::string>(),
              AllOf(HasSubstr("Rank 0 on"), HasSubstr("hung")));
  EXPECT_THAT(status().reason,
              AllOf(HasSubstr("Rank 1 on"), HasSubstr("hung"), HasSubstr("parallel.timeout")));
}

TEST_F(Ranks, ALoneRankRestartsFromItsCheckpointWithItsFirstConfigAndNeverLooksDead) {
  ASSERT_EQ(launch({"--detach"}, {kEndless, "parallel.timeout=2", "parallel.restarts=2"}).status, 0);
  write_file(config, "no longer: [a config");
  size_t start = 1;
  for (const int signal : {SIGKILL, SIGSTOP}) {
    ::kill(ranks_of_start(start++).at(0), signal);
    ASSERT_TRUE(eventually([&] {
      const RunStatus now = status();
      return now.state != RunState::Running || now.attempt == static_cast<int64_t>(start);
    }));
    ASSERT_EQ(status().state, RunState::Running) << status().reason;
  }
  ranks_of_start(start);
  EXPECT_EQ(control("stop").status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);
  const std::vector<int64_t> starts = steps_of("start");
  EXPECT_THAT(starts, ElementsAre(0, testing::Gt(0), testing::Gt(starts[1])));
  EXPECT_TRUE(events("settings_changed").empty());
  EXPECT_THAT(log(), AllOf(HasSubstr("signal 9"), HasSubstr("hung"), HasSubstr("Starting again (2 of 2)")));
}

TEST_F(Ranks, NoRankOutlivesAKilledSupervisor) {
  Process job(command({"--ranks", "2"}, {kEndless}));
  const std::vector<pid_t> ranks = ranks_of_start(1);
  ::kill(ranks[1], SIGSTOP);
  job.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return have_ended(ranks); }));
  EXPECT_TRUE(reaches_state(RunState::Lost));
}

TEST_F(Ranks, WhatTheWorkerRefusesIsToldOnceIsNotRetriedAndLeavesNoFolder) {
  const Words unfit = {"parallel.restarts=5", kUnfitPart};
  for (const Words& flags : {Words{"--ranks", "2"}, Words{"--ranks", "2", "--detach"}}) {
    const Outcome outcome = launch(flags, unfit);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(testing::StartsWith("error: "), HasSubstr("parallel.parts")));
    EXPECT_EQ(outcome.err.rfind("error: "), 0);
    EXPECT_EQ(outcome.out, "");
    EXPECT_FALSE(fs::exists(run.path()));
  }
}

TEST_F(Ranks, RanksThatAreStuckBeforeTheyBeginCanStillBeStopped) {
  const std::string text = read_file(config);
  fs::remove(config);
  ASSERT_EQ(::mkfifo(config.c_str(), 0600), 0);
  Process job(command({"--ranks", "2"}));
  write_file(config, text);  // for the supervisor alone: the ranks wait for it in vain
  ASSERT_TRUE(eventually([&] { return status().pid != 0 && status().pid != job.pid(); }));
  const auto leader = static_cast<pid_t>(status().pid);
  EXPECT_EQ(control("stop").status, 0);
  EXPECT_EQ(job.wait().status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);
  EXPECT_TRUE(has_ended(leader));
}

TEST_F(Ranks, ADivergedJobIsNotRestarted) {
  const Outcome outcome = launch({"--ranks", "2"}, {"parallel.restarts=5", "optimizer.learning_rate=1e30"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(status().reason, HasSubstr("optimizer.learning_rate"));
  EXPECT_EQ(events("start").size(), 1);
}

TEST_F(Ranks, TorchrunsEnvironmentTrainsTheSameWeightsThroughEitherProgram) {
  ASSERT_EQ(launch({"--ranks", "2"}).status, 0);
  const std::string supervised = weights_at(12);
  for (const char* program : {"calotype", "calotype-worker"}) {
    fs::remove_all(run.path());
    const int port = local_port(listen_on(true, 0));
    std::list<Process> ranks;
    for (const int rank : {1, 0}) {
      Words words = command({});
      words[0] = sibling_program(program);
      words.insert(words.begin(), {"env", cat("RANK=", rank), cat("LOCAL_RANK=", rank), "WORLD_SIZE=2",
                                   "LOCAL_WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1", cat("MASTER_PORT=", port)});
      ranks.emplace_back(words);
    }
    const Outcome second = ranks.front().wait();
    ASSERT_EQ(second.status, 0) << second.err;
    EXPECT_EQ(second.out + second.err, "");
    EXPECT_EQ(ranks.back().wait().status, 0);
    EXPECT_EQ(weights_at(12), supervised) << program;
  }
}

}  // namespace
}  // namespace calotype::test
