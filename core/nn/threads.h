#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

// Our own use of LibTorch's threads.
namespace calotype {

/// How many of them `cost`, in values, repays.
int64_t threads_for(int64_t cost);

/// Calls `work` for each number below `count`, at once as far as there are threads.
void on_threads(int64_t count, const std::function<void(int64_t thread)>& work);

/// Tasks for threads that run at unequal speeds. Each thread starts on a range of its own, whose data it may
/// still have in its cache, and then helps with the others'.
class SharedTasks {
 public:
  /// The last task of each range is handed out in ever fewer of its `parts`, so that the threads end
  /// together.
  SharedTasks(int64_t threads, int64_t count, int64_t parts = 1);

  /// Returns when none is left to start.
  void work_through(int64_t thread,
                    const std::function<void(int64_t task, int64_t first_part, int64_t end_part)>& work);

 private:
  struct alignas(64) Range {
    std::atomic<int64_t> next;
    int64_t end;
  };

  std::vector<Range> ranges_;  // in parts
  int64_t parts_;
};

/// Calls `work` for each task below `count`, where one has that `cost`.
void in_parallel(int64_t count, int64_t cost, const std::function<void(int64_t task)>& work);

/// For the calling thread's tensor operations. Otherwise it gets a team of its own, whose idle members spin
/// on the cores that train.
void work_alone();
/// Undoes it.
void work_with_team();

/// Moves the calling thread to another core, if it is on that one and may use another.
void leave_core(int core);

}  // namespace calotype
