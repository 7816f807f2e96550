#pragma once

#include <mutex>
#include <optional>

#include "core/encoders/autoencoder.h"
#include "core/encoders/tiling.h"

namespace calotype {

/// An autoencoder whose weights come from a file, with halves named "encoder" and "decoder". Each half can
/// work in tiles, and can be unloaded.
class PublishedAutoencoder : public Autoencoder {
 public:
  int64_t compression() const final { return compression_; }
  void unload_encoder() final { encoder_half().unload(); }
  void unload_decoder() final { decoder_half().unload(); }

 protected:
  /// Takes one tile, on the weights' device and in their dtype.
  using TileFunction = std::function<Tensor(const Tensor&)>;

  /// `tiling` is in pixels. It bounds memory on large pictures, and changes their result a little. Throws
  /// InputError.
  PublishedAutoencoder(int64_t compression, std::optional<Tiling> tiling);

  /// The file stays mapped. Throws InputError.
  void load_from(const fs::path& path, const Placement& placement);
  /// These bring their half back if it was unloaded, and return fp32.
  Tensor run_encoder(const Tensor& pixels, const TileFunction& encode_tile) const;
  Tensor run_decoder(const Tensor& latents, const TileFunction& decode_tile) const;
  const std::optional<Tiling>& tiling() const { return tiling_; }

 private:
  virtual Module& encoder_half() const = 0;
  virtual Module& decoder_half() const = 0;

  void ensure_loaded(Module& half, std::string_view prefix) const;
  Tensor placed(const Tensor& x) const { return x.to(placement_.device, placement_.dtype); }
  Tiling in_cells() const { return {tiling_->size / compression_, tiling_->stride / compression_}; }

  int64_t compression_;
  std::optional<Tiling> tiling_;
  StoredTensors stored_;
  Placement placement_;
  mutable std::mutex loading_;  // a loader's threads encode side by side
};

}  // namespace calotype
