#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/json.h"

namespace calotype {

/// How a job of several ranks ends.
struct Verdict {
  int exit_status = kExitDone;
  int64_t rank = 0;  ///< to blame
  std::string cause;
  bool is_final = false;  ///< starting again would end the same way
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, exit_status, rank, cause, is_final)

/// What is known of one rank. Times are seconds on one steady clock.
struct RankSigns {
  std::string host;
  int64_t collectives = 0;  ///< how many it has joined

  bool is_connected = true;
  double heard_at = 0;
  double moved_at = 0;  ///< when it last joined a collective, or was busy
};

/// The rank that has vanished, has been silent for `timeout`, or has kept others waiting that long.
std::optional<Verdict> find_lost_rank(const std::vector<RankSigns>& ranks, double now, double timeout);

}  // namespace calotype
