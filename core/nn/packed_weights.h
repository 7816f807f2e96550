#pragma once

#include <c10/core/Stream.h>

#include "core/nn/weights.h"

namespace calotype {

/// How a frozen part's blocks are kept between uses.
struct WeightStorage {
  enum class Place {
    Device,
    Host,  ///< the next block travels to the device while this one computes
    File,  ///< read again at each use, for a part that is seldom run
  };

  at::ScalarType dtype =
      at::kFloat;  ///< of matrices. Int8 and fp8 have a scale for each group of 128 values of a row.
  Place place = Place::Device;

  bool is_quantised() const { return at::elementSize(dtype) == 1; }
  bool needs_unpacking(at::ScalarType computed) const {
    return place != Place::Device || (dtype != computed && dtype != at::kFloat);
  }
  /// Of vectors, and of what lies outside the blocks.
  at::ScalarType plain_dtype() const { return is_quantised() ? at::kBFloat16 : dtype; }
};

/// The dtype of the largest of the tensors, but no wider than fp32 and no narrower than 16 bits.
at::ScalarType stored_dtype(const StoredTensors& stored);

/// A frozen module whose blocks are unpacked only while the block runner works on them.
class PackedWeights {
 public:
  /// Loads `stored`, a tensor at a time. `placement` is where and in what dtype blocks compute. Throws
  /// InputError.
  PackedWeights(std::shared_ptr<Module> module, const StoredTensors& stored, const Placement& placement,
                WeightStorage storage, const std::string& source);
  PackedWeights(const PackedWeights&) = delete;
  PackedWeights& operator=(const PackedWeights&) = delete;
  ~PackedWeights();

  /// What lies on the device between passes.
  Tensors resident() const;
  /// What the device holds at most, for a module that need not be loaded.
  static uint64_t device_bytes(Module& module, at::ScalarType compute_dtype, WeightStorage storage);

 private:
  class Keeper;

  std::shared_ptr<Module> module_;
  std::optional<c10::Stream> copying_;
  std::vector<std::unique_ptr<Keeper>> keepers_;
};

}  // namespace calotype
