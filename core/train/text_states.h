#pragma once

#include <deque>

#include "core/data/sources/scan_options.h"
#include "core/encoders/feature_cache.h"
#include "core/nn/weights.h"

namespace calotype {

/// What a frozen text encoder makes of prompts, kept on disk. The encoder is in memory only while it works.
class TextStates {
 public:
  struct Encoder {
    std::function<Tensors(const std::vector<std::string>&)> encode;  ///< -> [T, width] each, of any T
    std::function<uint64_t()> fingerprint;  ///< of all that decides a prompt's states
    uint64_t bytes_per_prompt = 0;
    size_t prompts_at_once = 1;
  };

  explicit TextStates(Encoder encoder) : encoder_(std::move(encoder)) {}

  /// Until this is called, every prompt is encoded anew.
  void keep_in(const fs::path& cache_folder) { cache_.emplace(cache_folder, encoder_.fingerprint()); }
  /// Remembers the last few answers. They are filed by all the prompts that were read together, since the
  /// company of a prompt changes the last bits of its states.
  void keep_recent() { keeps_recent_ = true; }
  uint64_t missing_bytes(const std::vector<std::string>& prompts) const;
  /// Encodes this process's share of what is missing. If `progress` throws, the work so far is kept. Throws
  /// InputError if the disk is too small.
  void fill(const std::vector<std::string>& prompts, const ReportProgress& progress, Piece share = {}) const;

  /// [T, width] for each prompt, on the CPU
  Tensors rows(const std::vector<std::string>& prompts) const;

 private:
  TensorMap encode(const std::vector<std::string>& prompts) const;

  Encoder encoder_;
  std::optional<FeatureCache> cache_;
  bool keeps_recent_ = false;
  mutable std::deque<std::pair<std::vector<std::string>, TensorMap>> recent_;
};

}  // namespace calotype
