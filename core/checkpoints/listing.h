#pragma once

#include <map>
#include <memory>

#include "core/checkpoints/record.h"
#include "core/checkpoints/validation_losses.h"
#include "core/run/status.h"

// The checkpoints of runs, here and on their hosts. No host is asked: a mirror keeps what it last heard.
namespace calotype {

using CheckpointRecords = std::vector<CheckpointRecord>;  ///< by rising step

CheckpointRecords list_checkpoints(const RunFolder& run);

/// For listing again and again: reads only the runs in which something has changed.
class CheckpointLister {
 public:
  /// The same pointer for as long as the list is the same.
  std::shared_ptr<const CheckpointRecords> list(const RunFolder& run);

 private:
  struct Memory {
    ValidationLosses losses;
    std::string stamp;
    CheckpointRecords stored;
    std::string previews_stamp;
    std::shared_ptr<const CheckpointRecords> listed;
  };

  std::map<fs::path, Memory> runs_;
};

/// The first sample of the record's preview, or nothing.
fs::path thumbnail_of(const RunFolder& run, const CheckpointRecord& record);
/// An entry of `calotype checkpoints --json`.
Json checkpoint_json(const RunStatus& run, const CheckpointRecord& record, const Catalog& catalog);

/// Changes with every checkpoint, pin, note and score of a run's folder.
std::string checkpoints_stamp(const RunFolder& run);
/// What a host tells a mirror, and how the mirror keeps it.
Json listing_for_mirror(const RunFolder& run);
void keep_heard_listing(const RunFolder& mirror, const Json& listing);
std::string heard_stamp(const RunFolder& mirror);

}  // namespace calotype
