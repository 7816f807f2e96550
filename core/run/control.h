#pragma once

#include <string>
#include <vector>

#include "core/run/run_folder.h"

// A control is an empty file in control/ that the trainer answers by renaming it. Neither needs a free block,
// so a run on a full disk can still be steered. Only a request for other previews has a text, which the reply
// replaces.
namespace calotype {

enum class Control { Pause, Resume, Stop, Abandon, Save, Preview };  // Abandon: stop without saving

struct ControlRequest {
  Control control;
  fs::path file;

  std::string text() const;
  void answer(bool applied, const std::string& reply = "") const;
};

/// The trainer's side: unanswered requests, oldest first.
std::vector<ControlRequest> pending_controls(const RunFolder& run);
/// Forgets requests that were meant for an earlier trainer.
void clear_controls(const RunFolder& run);

enum class ControlOutcome { Applied, Refused, NotRunning };

/// Asks, and waits for the answer. After a refusal the heartbeat's reason says why.
ControlOutcome send_control(const RunFolder& run, Control control);

struct ControlReply {
  ControlOutcome outcome;
  std::string text;  ///< the request's own, if the trainer gave none
};

ControlReply send_control(const RunFolder& run, Control control, const std::string& text);

}  // namespace calotype
