#pragma once

#include <algorithm>
#include <utility>

#include "core/base/stopwatch.h"

namespace calotype {

/// For deadlines in a loop that polls. It leaves out the time in which this process was suspended, so that
/// nobody is late when a whole job is stopped and continued.
class AwakeClock {
 public:
  double seconds() {
    awake_ += std::min(std::exchange(since_asked_, {}).seconds(), kLongestGap);
    return awake_;
  }

 private:
  static constexpr double kLongestGap = 1;

  Stopwatch since_asked_;
  double awake_ = 0;
};

}  // namespace calotype
