#pragma once

#include "tests/support/model_run.h"

namespace calotype::test {

/// A real `calotype serve` on one thread of the CPU, and its two streams.
class ServedModel {
 public:
  /// `folder` is new, and gets the pictures.
  ServedModel(fs::path folder, const fs::path& model, const Words& flags = {});

  void send_line(const std::string& line);
  /// Gives it a type, an id and a folder. Returns the id.
  int ask(const Json& draw);
  /// Waits for the first message of that draw with one of the types. Null if none comes.
  Json await(const Json& id, const Words& types) const;
  /// Asks, and waits for `done`, `error` or `cancelled`.
  Json draw(const Json& request) { return await(ask(request), {"done", "error", "cancelled"}); }
  Json ready() const { return await({}, {"ready", "error"}); }
  std::vector<Json> messages(const Json& id, const Words& types) const;
  /// Closes its input, and waits for it to end.
  Outcome close();

 private:
  fs::path folder_;
  std::optional<File> input_;
  std::optional<Process> process_;
  int last_id_ = 0;
};

}  // namespace calotype::test
