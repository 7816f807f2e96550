#pragma once

#include <memory>
#include <string>

#include "core/base/json.h"
#include "core/hub/fetch.h"
#include "core/nn/weights.h"

namespace calotype {

/// Maps pictures to the latents that a generator works on, and back. Both take tensors on any device and in
/// any dtype, and return fp32.
class Autoencoder : public Module {
 public:
  virtual int64_t image_channels() const = 0;
  virtual int64_t latent_channels() const = 0;
  /// All that decides a latent besides the weights, as text. Cached latents are filed under it.
  virtual std::string encoding_settings() const = 0;
  /// Pixels along the side of one latent cell.
  virtual int64_t compression() const = 0;

  /// [n, image_channels, H, W] in [-1, 1] -> [n, latent_channels, H / f, W / f], scaled for the generator.
  virtual Tensor encode(const Tensor& pixels) const = 0;
  virtual Tensor decode(const Tensor& latents) const = 0;

  /// Free the memory of one half. It is read again from its file if it is used again.
  virtual void unload_encoder() {}
  virtual void unload_decoder() {}
};

/// For a diffusers folder or a hub name, of whichever kind it is.
Json describe_autoencoder(const std::string& path_or_name, const FetchOptions& fetch = {});

/// Opens the autoencoder that a model's description names, which one of these makes:
///   PixelAutoencoder::description   {"type": "pixels", "channels": 1, "patch": 4}
///   DcAe::description               {"type": "dc-ae", "path": a folder or a hub name}
///   describe_autoencoder            the same, or with the type "flux2"
/// Throws InputError, and what model_files throws.
std::shared_ptr<Autoencoder> load_autoencoder(const Json& description, const Placement& placement,
                                              const FetchOptions& fetch = {});

}  // namespace calotype
