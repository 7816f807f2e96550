#pragma once

#include "core/data/shots.h"
#include "core/encoders/autoencoder.h"

// Two steps from a shot to its latent, so that many threads can decode for one that encodes.
namespace calotype {

/// What render_frames gives: [channels, F, H, W], uint8.
Tensor shot_levels(const Views& views, const Shot& shot, int64_t channels);

/// From its shot_levels: [C, f, h, w] for a family of clips, else [C, h, w]. On the CPU.
Tensor shot_latent(const Views& views, const Shot& shot, const Tensor& levels,
                   const Autoencoder& autoencoder);

}  // namespace calotype
