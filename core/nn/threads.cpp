#include "core/nn/threads.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <dlfcn.h>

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

void in_parallel(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& work) {
  if (count == 1 || count * cost < kFewestParallelValues || at::get_num_threads() == 1) {
    work(0, count);
    return;
  }
  // at::parallel_for is inline, and would have us link the very OpenMP that LibTorch was built with. An
  // iterator's loop is inside the library, so we walk one over a byte for each task.
  const at::Tensor places = at::empty({count}, at::kByte);
  const auto* origin = static_cast<const char*>(places.const_data_ptr());
  const auto loop = [&](char** data, const int64_t* /*strides*/, int64_t size, int64_t /*rows*/) {
    work(data[0] - origin, data[0] - origin + size);
  };
  at::TensorIterator::borrowing_nullary_op(places).for_each(at::TensorIterator::loop2d_t(loop),
                                                            /*grain_size=*/1);
}

void work_alone() {
  set_own_threads(1);
}

void work_with_team() {
  set_own_threads(std::nullopt);
}

}  // namespace calotype
