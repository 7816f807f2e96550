#pragma once

#include <map>

#include "core/run/run_folder.h"

namespace calotype {

/// A run's validation losses by step, without those of abandoned steps. Only the few lines of events.jsonl
/// that can matter are parsed, each once: how far a long file was read is kept in the user's cache.
class ValidationLosses {
 public:
  explicit ValidationLosses(const RunFolder& run);

  /// Reads what is new. Returns whether the losses have changed.
  bool update();
  const std::map<int64_t, double>& by_step() const { return losses_; }

 private:
  void take_lines(std::string_view lines);
  void recall();
  void remember();

  fs::path events_;
  fs::path cache_;
  std::map<int64_t, double> losses_;
  uint64_t offset_ = 0;
  uint64_t tail_ = 0;  ///< a checksum of the bytes before `offset_`, as the file may be cut or replaced
  uint64_t remembered_ = 0;
};

}  // namespace calotype
