#pragma once

#include <string>
#include <vector>

#include "core/run/status.h"

namespace calotype {

/// Ends the refusal of a checkpoint that other runs need, and no other.
inline constexpr std::string_view kAdviceToForce = "Add --force to delete it all the same.";

/// Whether a trainer may yet go on from the run's newest checkpoint, or apply retention, unasked.
inline bool is_under_way(RunState state) {
  return is_alive(state) || state == RunState::Queued;
}

/// Deletes checkpoints with their notes and scores. Throws InputError, before any is deleted, if one is
/// pinned, is the newest of a run that is under way, or unless `forced` is needed by another known run.
void delete_checkpoints(const RunFolder& run, const std::vector<int64_t>& steps, bool forced);
/// The same for the copies in a mirror, whose originals keep their notes and scores.
void delete_fetched_copies(const RunFolder& mirror, const std::vector<int64_t>& steps, bool forced);
/// Throws if one is pinned, or needed.
void check_can_go(const RunFolder& run, const std::vector<int64_t>& steps, bool forced);

}  // namespace calotype
