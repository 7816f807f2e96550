#include "core/data/sources/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <mutex>
#include <vector>

namespace calotype {

void parallel_for(size_t count, int threads, const std::function<void(size_t, const std::stop_token&)>& work,
                  const std::function<void(size_t)>& pulse) {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  std::mutex gate;  // held during a pulse
  std::stop_source stop;
  std::exception_ptr failure;
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (stop.request_stop()) failure = std::current_exception();  // true for the first caller only
    }
  };
  const auto work_through = [&] {
    for (size_t at = next++; at < count && !stop.stop_requested(); at = next++, ++done) {
      std::unique_lock<std::mutex>{gate}.unlock();
      guarded([&] { work(at, stop.get_token()); });
    }
  };

  std::vector<std::future<void>> workers(std::min<size_t>(std::max(threads, 1), count));
  for (auto& worker : workers) worker = std::async(std::launch::async, work_through);
  for (const auto& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      const std::scoped_lock lock(gate);
      if (!stop.stop_requested()) guarded([&] { pulse(done); });
    }
  }
  if (failure) std::rethrow_exception(failure);
  pulse(count);
}

int usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace calotype
