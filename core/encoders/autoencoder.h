#pragma once

#include <memory>
#include <string>

#include "core/base/json.h"
#include "core/hub/fetch.h"
#include "core/nn/weights.h"

namespace calotype {

/// Maps pictures, or clips, to the latents that a generator works on, and back. Both take tensors on any
/// device and in any dtype, and return fp32.
class Autoencoder : public Module {
 public:
  virtual int64_t image_channels() const = 0;
  virtual int64_t latent_channels() const = 0;
  /// All that decides a latent besides the weights, as text. Cached latents are filed under it.
  virtual std::string encoding_settings() const = 0;
  /// Pixels along the side of one latent cell.
  virtual int64_t compression() const = 0;
  /// A clip of s k + 1 frames has k + 1 latent frames, the first of which stands for the first frame alone. 0
  /// if it takes no clips.
  virtual int64_t frame_stride() const { return 0; }

  /// [n, image_channels, H, W] in [-1, 1] -> [n, latent_channels, H / f, W / f], scaled for the generator.
  /// Clips have their frames, and their latent frames, as a further axis after the channels.
  virtual Tensor encode(const Tensor& pixels) const = 0;
  virtual Tensor decode(const Tensor& latents) const = 0;
  /// One picture or clip in uint8 -> its latent, on the CPU and without gradients.
  Tensor latent_of(const Tensor& levels) const;

  /// Free the memory of one half. It is read again from its file if it is used again.
  virtual void unload_encoder() {}
  virtual void unload_decoder() {}
  /// From now on those two do nothing: its weights are being trained, and the file no longer has them.
  virtual void keep_loaded() {}
};

/// For a diffusers folder, a file of Wan's or GRN's authors, a run that trained a tokenizer or a hub name, of
/// whichever kind it is.
Json describe_autoencoder(const std::string& path_or_name, const FetchOptions& fetch = {});

/// Opens the autoencoder that a model's description names, which one of these makes:
///   PixelAutoencoder::description   {"type": "pixels", "channels": 1, "patch": 4}
///   DcAe::description               {"type": "dc-ae", "path": a folder or a hub name}
///   describe_autoencoder            the same, or with the type "flux2", "wan" or "grn"
///   GrnTokenizer::description       {"type": "grn"} with its sizes. It comes without storage.
/// One with a path may also have "tile_size" and "tile_stride", and "weights" as with_replacements takes
/// them. Throws InputError, and what model_files throws.
std::shared_ptr<Autoencoder> load_autoencoder(const Json& description, const Placement& placement,
                                              const FetchOptions& fetch = {});

}  // namespace calotype
