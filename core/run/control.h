#pragma once

#include <string>
#include <vector>

#include "core/run/run_folder.h"

// A control is an empty file in control/ that the trainer answers by renaming it. Neither needs a free block,
// so a run on a full disk can still be steered.
namespace calotype {

enum class Control { Pause, Resume, Stop, Abandon, Save, Preview };  // Abandon: stop without saving

struct ControlRequest {
  Control control;
  fs::path file;

  void answer(bool applied) const;
};

/// The trainer's side: unanswered requests, oldest first.
std::vector<ControlRequest> pending_controls(const RunFolder& run);
/// Forgets requests that were meant for an earlier trainer.
void clear_controls(const RunFolder& run);

enum class ControlOutcome { Applied, Refused, NotRunning };

/// Asks, and waits for the answer. After a refusal the heartbeat's reason says why.
ControlOutcome send_control(const RunFolder& run, Control control);

}  // namespace calotype
