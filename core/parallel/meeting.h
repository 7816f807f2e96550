#pragma once

#include <map>

#include "core/launch/rank_place.h"
#include "core/launch/socket.h"
#include "core/parallel/backends.h"

namespace calotype {

/// What ranks have once they have found each other.
struct Meeting {
  c10::intrusive_ptr<c10d::Store> store;
  std::map<int64_t, LineSocket> lines;  ///< see Lifelines
  std::vector<std::string> hosts;       ///< by rank
  std::string address;                  ///< of this machine, as the others reach it
};

/// Throws, naming the ranks that did not come, after `seconds`.
Meeting meet(const RankPlace& place, double seconds);

}  // namespace calotype
