#pragma once

#include "core/base/json.h"
#include "core/run/run_folder.h"

namespace calotype {

/// What a run started from. The `start` event of an attempt that resumes no checkpoint has it.
struct RunOrigin {
  std::string model;               ///< what `model.path` came to; empty for a run from scratch
  std::vector<std::string> needs;  ///< the checkpoints that hold its start, base, teacher or encoders

  /// `description` is what the run's checkpoints will have as model.json.
  static RunOrigin of(const std::string& model, const Json& description);
  /// The last in the run's events. Nothing if it has not started, or if an earlier Calotype started it.
  static std::optional<RunOrigin> read(const RunFolder& run);
  Json event_fields() const;
};

/// A description names other checkpoints, or files in them, under many keys.
std::vector<std::string> checkpoints_named_in(const Json& description);

}  // namespace calotype
