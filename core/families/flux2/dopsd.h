#pragma once

#include "core/families/flux2/flow.h"

namespace calotype::flux2 {

/// D-OPSD (Jiang et al., arXiv 2605.05204). The student runs its own few-step sampler from the caption. At
/// each state that it visits it is pulled towards a teacher: the same network, with a slowly following
/// adapter, that is shown the training picture.
class DopsdMethod : public PictureMethod {
 public:
  using PictureMethod::PictureMethod;

  double follower_decay(int64_t step) const override;
  std::vector<std::string> prompts_for(std::vector<std::string> captions) const override {
    return with_instructions(std::move(captions));
  }
  std::optional<std::string> teacher_prompt(const std::string& caption) const override {
    return options().instruction_for(caption);
  }
  void accumulate(const Batch& batch, StepContext& context) override;

 private:
  /// They add up to 1.
  std::vector<double> step_shares() const;
};

}  // namespace calotype::flux2
