#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/launch/hardware.h"

// One user's queue on one machine. It has no server: each job's supervisor holds a locked file in the queue's
// folder and waits for its own turn, so a job that fails or is killed simply drops out.
namespace calotype {

struct QueueEntry {
  std::string run;
  int64_t gpus_wanted = 0;     ///< jobs that want none run one at a time
  std::vector<int64_t> named;  ///< empty if any will do
  bool has_started = false;
  std::vector<int64_t> gpus;       ///< given out
  std::vector<std::string> buses;  ///< of those, since jobs may number GPUs differently
};

/// In the order in which they came.
std::vector<QueueEntry> read_queue();

class QueuePlace {
 public:
  /// Joins the end of the queue, and leaves it when destroyed.
  explicit QueuePlace(QueueEntry entry);
  QueuePlace(const QueuePlace&) = delete;
  QueuePlace& operator=(const QueuePlace&) = delete;
  ~QueuePlace();

  /// Takes the job's turn and its GPUs, if it has come. Nobody overtakes a job that waits for the same GPUs.
  bool try_to_start(const std::function<std::vector<GpuFacts>()>& list_gpus = gpu_facts);

  const QueueEntry& entry() const { return entry_; }
  /// After a try that failed: what the job waits for, and behind how many that also wait.
  const std::string& reason() const { return reason_; }
  int64_t waiting_ahead() const { return waiting_ahead_; }

 private:
  bool take_gpus(const std::vector<GpuFacts>& gpus, const std::vector<QueueEntry>& ahead,
                 const std::vector<QueueEntry>& started);
  void store();

  QueueEntry entry_;
  File file_;
  std::string reason_;
  int64_t waiting_ahead_ = 0;
};

}  // namespace calotype
