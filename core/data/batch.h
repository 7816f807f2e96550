#pragma once

#include <string>
#include <vector>

#include "core/nn/module.h"

namespace calotype {

/// One sample as a method sees it. Tensors are on the CPU, and share one crop and one mirroring.
struct Example {
  std::string name;
  int64_t label = 0;
  Tensor pixels;        ///< [channels, H, W], uint8. Only if the method asks, and at its size.
  Tensor latent;        ///< [C, h, w], fp32; in a family of clips [C, f, h, w], for stills too
  Tensor mask;          ///< [h, w]: each cell's weight in the loss, in every frame; undefined for all ones
  std::string caption;  ///< with the trigger word; empty if there is none, or it was dropped
  /// Latents of stills. Only if the method asks. One of another shape than the picture has its own size,
  /// and is never mirrored.
  Tensors references;
  Tensor opening;  ///< [C, f, h, w], fp32: the latent of its opening_clip. Only if the method asks.
  Tensor levels;   ///< [channels, F, H, W], uint8. Only if the method asks, and then in place of all latents.
};

/// What one forward pass takes. Its examples may differ in size.
struct Batch {
  std::vector<Example> examples;
  int64_t first_position = 0;  ///< of its first example among all of the step's
  bool is_stand_in = false;  ///< counts for nothing: it keeps a rank without examples in step with the others
};

}  // namespace calotype
