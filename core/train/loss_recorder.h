#pragma once

#include "core/base/stopwatch.h"
#include "core/run/loss_ledger.h"
#include "core/run/reporter.h"
#include "core/train/crew.h"

namespace calotype {

/// Keeps a run's LossLedger, on rank 0. It only watches: nothing that is trained depends on it.
class LossRecorder {
 public:
  LossRecorder(const Job& job, Reporter& reporter) : job_(job), reporter_(reporter) {}

  /// Goes back to the ledger of the job's checkpoint, so that abandoned steps do not count.
  void restore();
  /// Also renews the run folder's copy, every few seconds.
  void record(const Crew::Step& step);
  void save(const CheckpointFolder& checkpoint) const;
  /// Renews the copy now, and names the highest in an event, which is all that a mirror gets.
  void announce();

 private:
  fs::path run_file() const { return reporter_.run().path() / kLossLedgerFile; }
  void publish();

  const Job& job_;
  Reporter& reporter_;
  LossLedger ledger_;
  Stopwatch since_published_;
  double seconds_to_publish_ = 0;
};

}  // namespace calotype
