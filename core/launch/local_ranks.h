#pragma once

#include <sys/types.h>

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/launch/awake_clock.h"
#include "core/launch/handover.h"
#include "core/launch/launch_plan.h"
#include "core/launch/socket.h"

namespace calotype {

/// Why a job cannot go on. A failing worker sends the first four members as a line of JSON.
struct Fault {
  int exit_status = kExitFailure;
  int64_t rank = 0;
  std::string cause;
  bool is_final = false;    ///< starting again would end the same way
  bool was_killed = false;  ///< its supervisor saw a signal end it, which its peers could only guess

  Json to_json() const;
  static Fault from_json(const Json& json);
};

/// One machine's share in one start of a job.
struct RankShare {
  int64_t restart = 0;
  int64_t first_rank = 0;
  int64_t size = 1;    ///< of the whole job
  int store_port = 0;  ///< where ranks of several machines meet
};

/// The worker processes of one machine. They end when this object goes, or this process, even if it is
/// killed.
class LocalRanks {
 public:
  /// Rank 0 gets the `claim`. With `is_detaching` it keeps the terminal until it has started to train, and
  /// the others print to the run's output file.
  LocalRanks(const NodeJob& job, const RankShare& share, const RunClaim* claim, bool is_detaching);
  LocalRanks(const LocalRanks&) = delete;
  LocalRanks& operator=(const LocalRanks&) = delete;
  ~LocalRanks();

  /// To be called many times a second. Returns what has gone wrong since the last call.
  std::vector<Fault> watch();
  void ask_to_stop();
  /// The job is over: the ranks get a few seconds to end by themselves.
  void wind_down();

  bool has_left_terminal() const;
  bool has_leader_succeeded() const { return has_leader_succeeded_; }
  bool have_ended();

 private:
  struct Process {
    int64_t rank;
    pid_t pid;  ///< 0 once it has ended
    LineSocket faults;
    std::optional<double> suspended_at;
    bool has_spoken = false;
    bool is_doomed = false;  ///< killed from here
  };

  void look_after(Process& process, std::vector<Fault>& faults);
  static void kill(Process& process);

  double timeout_;
  std::list<Process> processes_;
  std::optional<File> ready_;
  AwakeClock clock_;
  std::optional<double> wound_down_at_;
  bool is_asked_to_stop_ = false;
  bool has_leader_succeeded_ = false;
};

/// The pause between two calls of LocalRanks::watch.
void wait_a_tick();

}  // namespace calotype
