#pragma once

#include "app/cli/command.h"
#include "core/checkpoints/listing.h"
#include "core/remote/session.h"

namespace calotype {

/// The checkpoints that a command was given, and a connection to the host if any is there.
class ChosenCheckpoints {
 public:
  /// With `stays_here`, the host is left alone and only fetched copies count.
  ChosenCheckpoints(const Command& command, bool stays_here);

  /// Calls `work` once the list is up to date, and all that was chosen is in it.
  int perform(const std::function<void()>& work);

  const RunFolder& run() const { return run_; }
  const CheckpointRecords& records() const { return records_; }
  const std::vector<int64_t>& steps() const { return steps_; }
  /// Whether the steps were given, and are not the newest by default.
  bool is_spelt_out() const { return is_spelt_out_; }
  Session& session() const { return *session_; }
  bool is_on_host(const CheckpointRecord& record) const { return session_ != nullptr && record.is_on_host; }

  /// Has the host do the same command for those that are there. Returns what it printed.
  std::string repeat_on_host(const Command& command) const;

  void report(const Command& command, const std::string& deed) const;

 private:
  /// RUN may be a checkpoint's own folder, also one that has not been fetched.
  void take_folder(const Command& command);

  void find_records();

  RunFolder run_;
  std::vector<int64_t> steps_;
  CheckpointRecords records_;
  bool is_spelt_out_ = true;
  bool stays_here_ = false;
  bool needs_host_ = false;
  Session* session_ = nullptr;
};

}  // namespace calotype
