#pragma once

#include <cstdint>
#include <optional>

#include "core/nn/tensor_io.h"

namespace calotype {

/// What a frozen encoder made of its inputs, on disk: latents, text states... An entry's key covers the
/// input's content and its preparation, and its folder the encoder, so nothing in it can go stale. Threads
/// and processes may share it.
class FeatureCache {
 public:
  /// `encoder` is a fingerprint of its weights and settings.
  FeatureCache(const fs::path& cache_folder, uint64_t encoder);

  const fs::path& folder() const { return folder_; }
  bool has(uint64_t key) const;
  /// Unset if the entry is missing or damaged.
  std::optional<TensorMap> read(uint64_t key) const;
  /// The entry appears whole or not at all. Throws IoError.
  void write(uint64_t key, const TensorMap& features) const;

 private:
  fs::path entry(uint64_t key) const;

  fs::path folder_;
};

/// A hash of the tensors' names, shapes, types and values.
uint64_t hash_tensors(const TensorMap& tensors, uint64_t seed);

}  // namespace calotype
