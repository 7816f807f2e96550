#pragma once

#include "core/families/flux2/transformer.h"
#include "core/train/model.h"

// Latents are [B, C, h, w], a token for each cell. At noise level s they are (1 - s) data + s noise.
namespace calotype::flux2 {

/// What a batch is generated from. A tensor with one row serves every picture.
struct Conditioning {
  Tensor text;         ///< [B, T, text_width]
  Tensors references;  ///< clean latents, each of its own size
};

/// [B, C, h, w] -> [B, h * w, C], row by row
Tensor to_tokens(const Tensor& latents);
/// [tokens, kAxes] for the generated picture and then each reference. Only their sizes matter.
Tensor coordinates_of(const Tensors& pictures);

/// The transformer's velocity for the generated picture, in fp32. noise_levels [B]
Tensor predict_velocity(const Transformer& transformer, const Tensor& latents, const Tensor& noise_levels,
                        const Conditioning& conditioning, Pass& pass);

struct SamplerOptions {
  int64_t steps = 4;
  double guidance = 1;        ///< up to 1 it is off
  Tensor unguided_text;       ///< to guide away from: the states of the empty prompt, or of a negative one
  bool is_distilled = false;  ///< such a model ignores `guidance`
};

/// Carries noise to clean latents by Euler steps, in fp32. The observer may be empty.
Tensor sample(const Transformer& transformer, const Tensor& noise, const Conditioning& conditioning,
              const SamplerOptions& options, Pass& pass, const SampleObserver& observer);

}  // namespace calotype::flux2
