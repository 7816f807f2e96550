#pragma once

#include "core/families/sana/transformer.h"
#include "core/train/latent_method.h"

namespace calotype::sana {

/// Trains a teacher: it regresses the velocity, noise minus data, on noised pictures.
class FlowMethod : public LatentMethod {
 public:
  FlowMethod(const Transformer& network, PromptReader read_prompts, FlowOptions options)
      : network_(network), read_prompts_(std::move(read_prompts)), options_(std::move(options)) {}

  void accumulate(const Batch& batch, StepContext& context) override;

 private:
  const Transformer& network_;
  PromptReader read_prompts_;
  FlowOptions options_;
};

}  // namespace calotype::sana
