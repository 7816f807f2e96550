#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/run/run_folder.h"

namespace calotype {

/// What a checkpoint made of each sample's caption or class: see check_captions.
struct CaptionCheck {
  int64_t step = 0;
  /// By SampleIndex::id: how much less its own helps than is usual, in standard deviations.
  std::map<uint64_t, double> mismatches;

  /// Unset if the run has had none. Throws InputError if it is damaged.
  static std::optional<CaptionCheck> read(const RunFolder& run);
  void write(const RunFolder& run) const;
};

}  // namespace calotype
