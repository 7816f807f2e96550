#pragma once

#include <deque>

#include "app/worker/model_request.h"

// The lines that `calotype serve` reads and writes (docs/playground.md).
namespace calotype {

/// Writes one line to standard output, at once.
void send_message(const std::string& type, Json fields);

/// The draws that standard input has asked for. Lines that are not understood are answered here.
class DrawQueue {
 public:
  /// Waits for the next draw. Nothing once the input has closed and all are taken.
  std::optional<Json> next();
  /// These two take in what has arrived, without waiting.
  bool is_cancelled();
  bool has_waiting();

 private:
  /// False if there was nothing to read.
  bool read_some(bool waits);
  void take_line(const std::string& line);
  void cancel(const Json& id);

  std::deque<Json> waiting_;
  std::string unfinished_line_;
  Json current_id_;
  bool is_cancelled_ = false;
  bool is_closed_ = false;
  bool is_in_long_line_ = false;
};

/// The server's flags, followed by a draw's keys as those of `calotype sample`. Throws InputError.
WorkerRequest flags_of_draw(WorkerRequest flags, const Json& draw);

/// The fields of the `ready` message.
Json describe_served_model(const RequestedModel& requested, const WorkerRequest& flags);

}  // namespace calotype
