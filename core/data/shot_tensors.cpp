#include "core/data/shot_tensors.h"

#include "core/encoders/opening.h"
#include "core/nn/tensor_io.h"

namespace calotype {

Tensor shot_levels(const Views& views, const Shot& shot, int64_t channels) {
  Tensors frames;
  for (Image& frame : render_frames(views, shot, static_cast<int>(channels)))
    frames.push_back(to_tensor(std::exchange(frame, {})));
  return frames.size() == 1 ? frames.front().unsqueeze(1) : at::stack(frames, 1);
}

Tensor shot_latent(const Views& views, const Shot& shot, const Tensor& levels,
                   const Autoencoder& autoencoder) {
  if (!views.dataset().config().frames) return autoencoder.latent_of(levels.squeeze(1));
  if (!shot.opening) return autoencoder.latent_of(levels);
  const at::NoGradGuard no_gradients;
  const Tensor clip = opening_clip(to_signed_unit(levels.squeeze(1)), views.frames(shot.view));
  return autoencoder.encode(clip.unsqueeze(0))[0].cpu();
}

}  // namespace calotype
