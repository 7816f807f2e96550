#pragma once

#include <functional>
#include <vector>

#include "core/run/status.h"

namespace calotype {

/// Whether there is nothing more to hear of a mirror's run, until somebody resumes it.
bool is_settled(const RunStatus& mirror);
/// The mirrors among the known runs that are not.
std::vector<RunFolder> unsettled_mirrors();
std::vector<RunFolder> all_mirrors();

/// Brings mirrors up to date, all hosts at once and over one connection each. A mirror that could not be gets
/// a note of why, and no more happens.
void refresh_mirrors(const std::vector<RunFolder>& mirrors);

/// Keeps one mirror up to date, across lost connections, until it is settled. `report` hears of every round.
void follow_mirror(const RunFolder& mirror, const std::function<void(const RunStatus&)>& report);
/// The same for every unsettled mirror that there is or will be.
[[noreturn]] void follow_all_mirrors();

}  // namespace calotype
