#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

namespace calotype {

/// Runs work(0) ... work(count - 1) on `threads` threads. Meanwhile the calling thread calls `pulse` with the
/// number done, ten times a second and at the end. The first exception from either stops the rest and is
/// thrown from here; long work can watch its token for that. No new work starts while a pulse lasts.
void parallel_for(size_t count, int threads, const std::function<void(size_t, const std::stop_token&)>& work,
                  const std::function<void(size_t)>& pulse);

/// The cores that this process may use.
int usable_cores();

}  // namespace calotype
