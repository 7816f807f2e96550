#include "core/nn/threads.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <map>

namespace calotype {
namespace {

constexpr int64_t kFewestParallelValues = 16384;

/// Unset, as many as it began with. at::set_num_threads would also limit the threads that have yet to start.
void set_own_threads(std::optional<int> count) {
  static const auto kSetThreads =
      reinterpret_cast<void (*)(int)>(::dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  thread_local const int kTeam = at::get_num_threads();
  if (kSetThreads != nullptr) kSetThreads(count.value_or(kTeam));
}

}  // namespace

int64_t threads_for(int64_t cost) {
  return cost < kFewestParallelValues || at::in_parallel_region() ? 1 : at::get_num_threads();
}

void on_threads(int64_t count, const std::function<void(int64_t)>& work) {
  if (count == 1) {
    work(0);
    return;
  }
  // at::parallel_for is inline, and would have us link the very OpenMP that LibTorch was built with. An
  // iterator's loop is inside the library, so we walk one over a byte for each thread.
  thread_local std::map<int64_t, at::TensorIterator> walks;
  if (!walks.contains(count)) {
    at::Tensor places = at::empty({count}, at::kByte);
    walks.emplace(count, at::TensorIterator::nullary_op(places));
  }
  at::TensorIterator& walk = walks.at(count);
  const auto* origin = static_cast<const char*>(walk.data_ptr(0));
  const auto loop = [&](char** data, const int64_t* /*strides*/, int64_t size, int64_t /*rows*/) {
    for (int64_t at = 0; at < size; ++at) work(data[0] - origin + at);
  };
  walk.for_each(at::TensorIterator::loop2d_t(loop), /*grain_size=*/1);
}

SharedTasks::SharedTasks(int64_t threads, int64_t count, int64_t parts) : ranges_(threads), parts_(parts) {
  for (int64_t thread = 0; thread < threads; ++thread) {
    ranges_[thread].next = count * thread / threads * parts;
    ranges_[thread].end = count * (thread + 1) / threads * parts;
  }
}

void SharedTasks::work_through(int64_t thread, const std::function<void(int64_t, int64_t, int64_t)>& work) {
  for (size_t turn = 0; turn < ranges_.size(); ++turn) {
    Range& range = ranges_[(thread + turn) % ranges_.size()];
    for (int64_t first = range.next; first < range.end;) {
      const int64_t taken =
          range.end - first > parts_ || ranges_.size() == 1 ? parts_ : (range.end - first + 1) / 2;
      if (!range.next.compare_exchange_weak(first, first + taken)) continue;
      work(first / parts_, first % parts_, first % parts_ + taken);
      first = range.next;
    }
  }
}

void in_parallel(int64_t count, int64_t cost, const std::function<void(int64_t)>& work) {
  const int64_t threads = std::clamp<int64_t>(count, 1, threads_for(count * cost));
  SharedTasks tasks(threads, count);
  on_threads(threads, [&](int64_t thread) {
    tasks.work_through(thread,
                       [&](int64_t task, int64_t /*first_part*/, int64_t /*end_part*/) { work(task); });
  });
}

void work_alone() {
  set_own_threads(1);
}

void work_with_team() {
  set_own_threads(std::nullopt);
}

void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || ::sched_getcpu() != core || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (::sched_setaffinity(0, sizeof others, &others) == 0) ::sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace calotype
