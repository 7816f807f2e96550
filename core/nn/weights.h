#pragma once

#include <string>
#include <vector>

#include "core/nn/tensor_io.h"

// Giving a module's parameters their storage.
namespace calotype {

/// One of `count` equal pieces of a tensor, flattened and padded with zeros. The only piece is the tensor
/// itself.
struct Piece {
  int64_t index = 0;
  int64_t count = 1;

  /// Its length, for a tensor of `elements`.
  int64_t length(int64_t elements) const;
  Tensor of(const Tensor& whole) const;
};

struct Placement {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  Piece piece;  ///< what is kept of each parameter. Buffers stay whole.
};

/// How stored tensors differ from what a module has.
struct Mismatch {
  std::vector<std::string> missing;
  std::vector<std::string> unexpected;
  std::vector<std::string> misshapen;  ///< "name: [stored] instead of [wanted]"

  bool empty() const { return missing.empty() && unexpected.empty() && misshapen.empty(); }
  /// An indented line for each kind.
  std::string text() const;
};

Mismatch compare_weights(Module& module, const StoredTensors& stored);

/// Throws an InputError that names `source` and lists the mismatch, if there is one.
void check_weights(Module& module, const StoredTensors& stored, const std::string& source);

/// Loads every parameter, after check_weights.
void load_weights(Module& module, const StoredTensors& stored, const Placement& placement,
                  const std::string& source);

/// Loads the parameters that fit, leaves the others as they are, and says which those were.
Mismatch load_fitting_weights(Module& module, const StoredTensors& stored, const Placement& placement);

/// Gives every parameter that has no value its initial one, which depends only on the seed and its name.
void initialize_weights(Module& module, int64_t seed, const Placement& placement);

/// Gives every parameter zeros, to be overwritten.
void allocate_weights(Module& module, const Placement& placement);

TensorMap weights_of(Module& module);

}  // namespace calotype
