#pragma once

#include <cstdint>
#include <functional>

// Our own use of LibTorch's threads.
namespace calotype {

/// Calls `work` for ranges that cover [0, count), on LibTorch's threads if count times `cost`, in values,
/// repays them.
void in_parallel(int64_t count, int64_t cost, const std::function<void(int64_t first, int64_t end)>& work);

/// For the calling thread's tensor operations. Otherwise it gets a team of its own, whose idle members spin
/// on the cores that train.
void work_alone();
/// Undoes it.
void work_with_team();

}  // namespace calotype
