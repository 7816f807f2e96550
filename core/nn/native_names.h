#pragma once

#include <string>
#include <vector>

#include "core/formats/stored_tensor.h"

namespace calotype {

/// A layer as its authors' own code has it, where our modules follow diffusers. Single-file checkpoints and
/// the LoRA files of ComfyUI and kohya use these names.
struct NativeLayer {
  std::string name;
  std::vector<std::string> parts;  ///< our layers, which take equal shares of its rows
  bool swaps_halves = false;       ///< the two halves of its rows are in the other order
};

using NativeLayers = std::vector<NativeLayer>;

/// Renames and splits each layer's `weight` (or a norm's `scale`), leaving the bytes in their file where it
/// can. A tensor that it does not know or cannot split keeps its name, for load_weights to report.
StoredTensors from_native_names(const StoredTensors& tensors, const NativeLayers& layers);

}  // namespace calotype
