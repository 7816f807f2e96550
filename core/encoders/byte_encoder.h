#pragma once

#include "core/nn/block_runner.h"
#include "core/nn/layers.h"

namespace calotype {

/// The text encoder of the `tiny` presets: a small transformer over a prompt's bytes, which is trained with
/// its model.
class ByteEncoder : public Module {
 public:
  /// `width` must be a multiple of 32.
  ByteEncoder(int64_t length, int64_t width, int64_t depth);

  /// Prompts are cut or padded to the length. -> [B, length, width], in the dtype of the pass
  Tensor forward(const std::vector<std::string>& prompts, Pass& pass) const;

 private:
  class Block;

  int64_t length_;
  const Embedding& bytes_;
  const Parameter& positions_;
  std::vector<const Block*> blocks_;
  const LayerNorm& norm_;
};

}  // namespace calotype
