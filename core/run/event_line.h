#pragma once

#include <optional>
#include <string_view>

#include "core/base/json.h"

namespace calotype {

/// One line of events.jsonl. Nothing unless it is an object with a `type`, a `time` and an `attempt`.
std::optional<Json> parse_event(std::string_view line);

}  // namespace calotype
