#pragma once

#include "core/families/sana/discriminator.h"
#include "core/families/sana/spec.h"
#include "core/families/sana/trigflow.h"
#include "core/train/latent_method.h"

// SANA-Sprint (Chen et al., arXiv 2503.09641): continuous-time consistency distillation (Lu and Song, arXiv
// 2410.11081) together with an adversarial loss on the teacher's features.
namespace calotype::sana {

inline const std::string kDiscriminator = "discriminator";
inline const std::string kLogVariance = "log_variance";

/// The learnt weighting of the consistency loss. It plays no part in sampling, so it is kept apart from the
/// student.
class LogVariance : public Module {
 public:
  explicit LogVariance(int64_t width) : layer_(add<Linear>("logvar_linear", width, 1)) {}
  /// The student's embedding of time and guidance, [B, D] -> [B]
  Tensor forward(const Tensor& embedded) const { return layer_.forward(embedded).squeeze(1); }

 private:
  const Linear& layer_;
};

struct SprintNetworks {
  const Transformer& student;
  const Transformer& teacher;
  const LogVariance& log_variance;
  const Discriminator* discriminator;  ///< null if the adversarial loss has no weight
};

/// Odd steps train the student and its weighting, and even ones the discriminator.
class SprintMethod : public LatentMethod {
 public:
  /// What a phase worked out on its way. Tensors are shaped like the latents, unless said otherwise.
  struct GeneratorTerms {
    Tensor angles;  ///< [B]
    Tensor x_t;
    Tensor velocity;  ///< the guided teacher's dx_t / dt
    Tensor f;
    Tensor derivative;    ///< of F along the teacher's path, times cos t sin t
    Tensor tangent;       ///< normalised
    Tensor log_variance;  ///< [B]
    Tensor estimate;      ///< what the discriminator judged
    Tensor logits;        ///< [B, heads * N]
  };
  struct DiscriminatorTerms {
    Tensor angles;  ///< [B], of the student's input
    Tensor estimate;
    Tensor fake_logits;  ///< with misaligned pairs, [2 B, heads * N]
    Tensor real_logits;
  };

  /// `options.head_blocks` must be filled in. `teacher_sampler` is for previews.
  SprintMethod(const SprintNetworks& networks, PromptReader read_prompts, SprintOptions options,
               Json teacher_sampler);

  bool trains(const std::string& role, int64_t step) const override;
  double rate_factor(const std::string& role) const override;
  bool repeats_skipped_steps() const override { return true; }
  std::vector<PreviewColumn> preview_columns() const override;
  void accumulate(const Batch& batch, StepContext& context) override;

  GeneratorTerms generator_phase(const Batch& batch, StepContext& context) const;
  DiscriminatorTerms discriminator_phase(const Batch& batch, StepContext& context) const;

 private:
  bool is_discriminator_step(int64_t step) const;
  double tangent_warmup(int64_t step) const;
  Tensor draw_guidance(const StepContext& context) const;
  /// Angles for the pictures that the discriminator is to judge: a share of them is the largest.
  Tensor draw_judged_angles(const Batch& batch, const StepContext& context) const;
  Tensor draw_critic_angles(const Batch& batch, const StepContext& context, std::string_view purpose) const;
  /// `text` has a row for each picture, and then as many of the empty prompt.
  Tensor teacher_velocity(const Tensor& x_t, const Tensor& angles, const Text& text, const Tensor& guidance,
                          Pass& pass) const;
  /// The student's estimate of `clean` from under fresh noise.
  Tensor redraw(const Tensor& clean, const Tensor& noise, const AngleCondition& condition, Pass& pass) const;
  /// What the heads see of `clean` under noise.
  Tensors critic_features(const Tensor& clean, const Tensor& noise, const Tensor& angles, const Text& text,
                          Pass& pass) const;

  SprintNetworks networks_;
  PromptReader read_prompts_;
  SprintOptions options_;
  Json teacher_sampler_;
  bool are_heads_settled_ = false;
};

}  // namespace calotype::sana
