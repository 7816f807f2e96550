#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/run/events.h"
#include "core/run/run_folder.h"

namespace calotype {

/// Where a run's event files go, unless another folder is named.
fs::path tensorboard_folder(const RunFolder& run);

/// Turns a run's events.jsonl into TensorBoard's event files, one for each attempt (docs/tensorboard.md).
/// It always starts from the first event. The same events give the same bytes, so a reader that has the files
/// open sees only what is new.
class TensorBoardLog {
 public:
  enum class IfBusy { Wait, Refuse };

  struct Counts {
    int64_t steps = 0;
    int64_t validations = 0;
    int64_t previews = 0;
    int64_t abandoned_steps = 0;  ///< which are left out
  };

  /// A folder has one writer at a time. Throws IoError, or InputError to refuse.
  TensorBoardLog(RunFolder run, const fs::path& folder, IfBusy if_busy);

  /// Writes the events since the last call. Throws IoError, after which this log is of no more use.
  void catch_up();

  const Counts& counts() const { return counts_; }
  const std::vector<fs::path>& files() const { return files_; }

 private:
  void take(const Json& event);
  void begin_file(const Json& start);
  bool is_abandoned(int64_t attempt, int64_t step) const;
  void write_out();

  RunFolder run_;
  File folder_;
  std::map<int64_t, int64_t> first_steps_;  ///< by attempt
  EventReader events_;
  std::optional<File> file_;
  int64_t born_ = 0;  ///< the time in the names of all files
  uint64_t written_ = 0;
  std::string records_;  ///< that wait for write_out()
  std::vector<fs::path> files_;
  Counts counts_;
};

}  // namespace calotype
