#include <csignal>

#include "core/launch/socket.h"
#include "tests/launch/networks.h"
#include "tests/support/needs.h"

namespace calotype::test {
namespace {

class NodesApart : public testing::Test, public Job {
 protected:
  void SetUp() override { SKIP_WITHOUT(networks.make()); }

  Words node(int rank, Words flags, const Words& settings) const {
    flags.insert(flags.end(), {"--nodes", "2", "--node-rank", cat(rank), "--master",
                               cat(TwoNetworks::kFirstAddress, ":29500")});
    return networks.inside(rank, command(flags, settings));
  }

  TwoNetworks networks;
};

TEST_F(NodesApart, OneJobSpansTwoNetworksAndTrainsAsOneMachineDoes) {
  const Words settings = {"parallel.sharding=zero3", "train.steps=3"};
  ASSERT_EQ(launch({"--ranks", "3"}, settings).status, 0);
  const std::string together = weights_at(3);
  fs::remove_all(run.path());

  Process far(node(1, {"--ranks", "2"}, settings));
  const Outcome near = Process(node(0, {}, settings)).wait();
  ASSERT_EQ(near.status, 0) << near.err;
  EXPECT_EQ(far.wait().status, 0);
  EXPECT_EQ(events("start").at(0)["ranks"], 3);
  EXPECT_EQ(weights_at(3), together);
}

TEST_F(NodesApart, BothRestartWhenAFarRankIsKilledAndBothEndWhenTheCableIsPulled) {
  const Words settings = {kEndless, "parallel.timeout=3", "parallel.restarts=1"};
  Process near(node(0, {}, settings));
  Process far(node(1, {}, settings));
  ::kill(ranks_of_start(1).at(1), SIGKILL);
  const std::vector<pid_t> ranks = ranks_of_start(2);
  EXPECT_THAT(events("restart").at(0)["cause"].get<std::string>(),
              AllOf(HasSubstr("Rank 1 on"), HasSubstr("signal 9")));

  networks.unplug();
  EXPECT_EQ(near.wait().status, 1);
  EXPECT_THAT(status().reason, HasSubstr("Rank 1 on"));
  const Outcome cut_off = far.wait();
  EXPECT_EQ(cut_off.status, 1);
  EXPECT_THAT(cut_off.err, HasSubstr("Node 0 is gone"));
  EXPECT_TRUE(have_ended(ranks));
}

class Nodes : public testing::Test, public Job {
 protected:
  Words node(int rank, Words flags = {}, int count = 2) const {
    flags.insert(flags.end(),
                 {"--nodes", cat(count), "--node-rank", cat(rank), "--master", cat("127.0.0.1:", port)});
    return command(flags, {kEndless, "parallel.restarts=1"});
  }

  int port = local_port(listen_on(true, 0));
};

TEST_F(Nodes, TheFirstWaitsTurnsAwayMisfitsAndCanBeStopped) {
  ASSERT_EQ(Process(node(0, {"--detach"}, 3)).wait().status, 0);
  EXPECT_TRUE(is_told("running", "Waiting for nodes 1, 2"));
  LineSocket(connect_to(kLoopback, port)).send("GET / HTTP/1.1");
  const Outcome miscounted = Process(node(1)).wait();
  EXPECT_EQ(miscounted.status, 2);
  EXPECT_THAT(miscounted.err, HasSubstr("--nodes 3"));

  Process second(node(1, {}, 3));
  EXPECT_TRUE(is_told("running", "Waiting for node 2"));
  EXPECT_THAT(Process(node(1, {}, 3)).wait().err, HasSubstr("Node 1 has already joined"));
  EXPECT_EQ(control("stop").status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);
  EXPECT_EQ(second.wait().status, 0);
}

TEST_F(Nodes, ALostNodeCanBeStartedAgainAndASignalToItStopsTheJob) {
  ASSERT_EQ(Process(node(0, {"--detach"})).wait().status, 0);
  const Outcome detached = Process(node(1, {"--detach"})).wait();
  ASSERT_EQ(detached.status, 0);
  const pid_t far_supervisor = parent_of(ranks_of_start(1).at(1));
  EXPECT_THAT(read_file(trim(detached.out)), HasSubstr("from rank 1"));
  ::kill(far_supervisor, SIGKILL);
  ASSERT_TRUE(is_told("running", "Waiting for node 1"));

  Process again(node(1));
  ranks_of_start(2);
  again.signal(SIGTERM);
  EXPECT_EQ(again.wait().status, 0);
  EXPECT_TRUE(reaches_state(RunState::Stopped));
  EXPECT_EQ(status().checkpoint_step, steps_of("step").back());
}

TEST_F(Nodes, ATakenPortIsRefused) {
  const File taken = listen_on(true, port);
  const Outcome outcome = Process(node(0, {"--detach"})).wait();
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Give --master another port"));
  EXPECT_FALSE(fs::exists(run.path()));
}

}  // namespace
}  // namespace calotype::test
