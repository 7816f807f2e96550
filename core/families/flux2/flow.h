#pragma once

#include "core/families/flux2/model.h"
#include "core/families/flux2/spec.h"
#include "core/train/latent_method.h"

namespace calotype::flux2 {

/// What both methods do with a batch, whose examples are all of one size.
class PictureMethod : public LatentMethod {
 public:
  PictureMethod(const Flux2Model& model, MethodOptions options)
      : model_(model), options_(std::move(options)) {}

  bool can_share_pass(const Example& first, const Example& second) const override;

 protected:
  /// Each caption with its references.
  Conditioning as_captioned(const Batch& batch, Pass& pass) const;
  /// Each picture as its own reference, with the instruction to copy it.
  Conditioning as_copies(const Batch& batch, Pass& pass) const;
  std::vector<std::string> with_instructions(std::vector<std::string> captions) const;

  const Flux2Model& model() const { return model_; }
  const MethodOptions& options() const { return options_; }

 private:
  const Flux2Model& model_;
  MethodOptions options_;
};

/// Regresses the velocity, noise minus data, on noised pictures, as diffusers' DreamBooth example does.
class FlowMethod : public PictureMethod {
 public:
  using PictureMethod::PictureMethod;

  std::vector<std::string> prompts_for(std::vector<std::string> captions) const override;
  void accumulate(const Batch& batch, StepContext& context) override;
};

}  // namespace calotype::flux2
