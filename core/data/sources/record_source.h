#pragma once

#include "core/data/sources/collector.h"

namespace calotype {

/// Whether a folder has `*/*.jsonl` and no pictures, shards or further folders beside them.
bool is_record_folder(const fs::path& root);

/// Reads those files, whose lines are the records of GRN's authors. Their paths may lead anywhere. A file or
/// line that cannot be read is reported as skipped.
void scan_record_folder(const fs::path& root, Collector& collector);

}  // namespace calotype
