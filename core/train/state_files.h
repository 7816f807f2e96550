#pragma once

#include "core/parallel/shards.h"

// Checkpoint files hold whole tensors, whatever the sharding. They pass through rank 0 one at a time, so no
// rank holds more than its pieces and one tensor, and machines need share no disk.
namespace calotype {

/// A tensor of a run's state, in whatever form it is kept.
struct StateTensor {
  Shape shape;
  at::ScalarType dtype;
  std::function<Tensor()> get;
  std::function<void(const Tensor&)> set;

  static StateTensor of(const Tensor& live);
};

using StateTensors = std::map<std::string, StateTensor>;
StateTensors state_of(const TensorMap& live);

/// The live tensors behind one safetensors file.
struct StateFile {
  fs::path name;  ///< within a checkpoint
  std::shared_ptr<const Shards> shards;
  StateTensors pieces;
  TextMap metadata;

  Shape whole_shape(const std::string& tensor) const;
  uint64_t whole_bytes() const;

  /// Collective. Rank 0 gets the whole tensor.
  Tensor collect(const std::string& tensor) const;
  /// On rank 0, in place. `fetch` must have all ranks collect() the tensor.
  void write(const fs::path& checkpoint, const std::function<Tensor(const std::string&)>& fetch) const;
  /// Collective. Overwrites the pieces with those of rank 0's file, and returns its metadata. Throws
  /// InputError if a tensor is missing or misshapen.
  TextMap read(const fs::path& checkpoint, World& world) const;
};

}  // namespace calotype
