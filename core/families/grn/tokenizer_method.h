#pragma once

#include "core/encoders/lpips.h"
#include "core/families/grn/tokenizer_discriminator.h"
#include "core/families/grn/tokenizer_model.h"
#include "core/families/grn/tokenizer_spec.h"

namespace calotype::grn {

inline const std::string kPatchCritic = "discriminator";
inline const std::string kPerceptual = "perceptual";

/// With y = decode(round(encode(x))), the tokenizer's loss is |y - x| + a LPIPS(y, x) - b D(y), and the
/// discriminator's the hinge loss. The authors update one and then the other, but both from the same y and
/// the same weights, so here they share a step.
class TokenizerMethod : public TrainingMethod {
 public:
  /// Adds the parts that its terms need. Throws InputError.
  TokenizerMethod(TokenizerModel& model, const Settings& settings, const MethodResources& resources);

  bool trains(const std::string& role, int64_t step) const override;
  bool clips_parts_apart() const override { return discriminator_ != nullptr; }
  bool can_share_pass(const Example& first, const Example& second) const override;
  int64_t weight_of(const Batch& batch) const override { return std::ssize(batch.examples); }
  void accumulate(const Batch& batch, StepContext& context) override;

 private:
  /// Both [frames, 3, H, W]. Its value is the tokenizer's term, and it carries the hinge loss's gradient too.
  Tensor adversarial_term(const Tensor& real, const Tensor& made, StepContext& context) const;

  const TokenizerModel& model_;
  TokenizerOptions options_;
  std::shared_ptr<Lpips> perceptual_;
  std::shared_ptr<PatchDiscriminator> discriminator_;
};

}  // namespace calotype::grn
