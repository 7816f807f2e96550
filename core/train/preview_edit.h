#pragma once

#include "core/run/run_folder.h"
#include "core/train/model_source.h"

// Changing what the previews of a running run show. An edit is what `calotype preview` sends: lists of
// `prompts`, `references` and `labels` as they were typed, or `reset`.
namespace calotype {

/// Key -> value, for all the settings that an edit can change.
Json preview_subjects(const Settings& settings);
/// Those after an edit. Throws InputError.
Json edited_subjects(const Json& edit, const Settings& settings, const Model& model);
/// `settings` with those values.
Settings with_subjects(Settings settings, const Json& subjects);

/// A supervisor or Slurm starts a run again from the config of its launch. So an edit is noted among the
/// controls, which only a new launch clears.
void note_subjects(const RunFolder& run, const Json& subjects);
std::optional<Json> noted_subjects(const RunFolder& run);

}  // namespace calotype
