#include <unistd.h>

#include "core/launch/handover.h"
#include "core/launch/queue.h"
#include "tests/launch/job.h"

namespace calotype::test {
namespace {

class Removal : public testing::Test, public Job {
 protected:
  /// A live job may be adding files.
  static void remove_run(const RunFolder& folder) {
    ASSERT_TRUE(eventually([&] {
      std::error_code busy;
      fs::remove_all(folder.path(), busy);
      return !busy;
    }));
  }
};

TEST_F(Removal, EndsAWaitingJobAndASupervisedOne) {
  ASSERT_EQ(launch({"--queue", "--ranks", "2"}, {kEndless, "parallel.restarts=1"}).status, 0);
  std::vector<pid_t> processes = ranks_of_start(1);
  processes.push_back(parent_of(processes.at(0)));
  const RunFolder waiting(workspace / "waiting");
  ASSERT_EQ(run_calotype({"train", config, "--queue", "--run", waiting.path()}).status, 0);
  const auto waiter = static_cast<pid_t>(read_status(waiting).pid);

  remove_run(waiting);
  EXPECT_TRUE(eventually([&] { return has_ended(waiter); }));
  EXPECT_EQ(read_queue().size(), 1U);
  ASSERT_EQ(control("pause").status, 0);
  remove_run(run);
  EXPECT_TRUE(eventually([&] { return have_ended(processes); }));
  EXPECT_FALSE(fs::exists(run.path()));
}

TEST_F(Removal, EndsALoneTrainerThoughANewRunHasTakenItsPlace) {
  const auto make_run = [&] {
    create_folders(run.path());
    run.write_identity();
    return RunLock::acquire(run);
  };
  const auto be_trainer = [&] {
    const RunLock lock = make_run();
    WorkerRequest request("train");
    request.add("run", run.path()).add("lock", cat(::dup(lock.descriptor())));
    const TrainingHandover handover(request);
    remove_run(run);
    const RunLock next = make_run();
    eventually([] { return false; });
  };
  EXPECT_EXIT(be_trainer(), testing::ExitedWithCode(1), "was removed");
}

}  // namespace
}  // namespace calotype::test
