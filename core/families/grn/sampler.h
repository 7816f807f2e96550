#pragma once

#include "core/families/grn/digits.h"
#include "core/families/grn/schedule.h"
#include "core/train/model.h"

namespace calotype::grn {

/// Samples of one size, and the network that refines them.
struct Canvas {
  /// digits [m T, D] and shares [m] of the listed samples -> logits [m T, K, D], with their condition or
  /// without.
  using Predictor = std::function<Tensor(const Tensor& digits, const Tensor& shares,
                                         const std::vector<int64_t>& samples, bool is_conditioned)>;

  Grid grid;
  Codec codec;
  int64_t digits;  ///< D
  int64_t width;   ///< the network's
  Manner manner;
  Predictor predict;
  Tensor first_frames;  ///< [n, tokens of a frame, D], if they are given
};

/// Throws InputError if the options of a request do not fit together.
void check_sampler(const SampleRequest& request);

/// Starts from random digits. Each step guesses all of them, and keeps a growing but freshly chosen share of
/// the guess. Returns latents.
Tensor refine(const Model& model, const Canvas& canvas, const SampleRequest& request,
              const SampleObserver& observer);

}  // namespace calotype::grn
