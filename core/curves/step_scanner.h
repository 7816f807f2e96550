#pragma once

#include <string_view>
#include <vector>

#include "core/curves/run_event.h"

namespace calotype {

/// Reads `step` events as the trainer spells them (no spaces, no escapes, keys in order) in one pass, without
/// a JSON tree and without allocating. Whatever it accepts, RunEvent::parse() reads the same.
class StepScanner {
 public:
  /// `line` includes its newline. Null if it is anything else, which is then for RunEvent::parse(). The event
  /// lasts until the next call.
  const RunEvent* scan(std::string_view line);

 private:
  bool skip(char letter);
  bool skip(std::string_view text);
  bool read_number(double& value);
  bool read_whole(int64_t& value);
  bool read_text(std::string_view& text);
  /// Hands each key to `read_value`, up to and with the closing brace.
  template <class ReadValue>
  bool read_members(const ReadValue& read_value);
  bool read_list(std::vector<LossBin>& bins);
  bool read_noise();
  bool read_metrics();
  bool read_field(std::string_view key);
  bool skip_value(int depth);

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  RunEvent event_;
  std::vector<LossBin> counts_;
  std::vector<LossBin> fractions_;
};

}  // namespace calotype
