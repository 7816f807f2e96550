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
  void unload_encoder() final;
  void unload_decoder() final;
  void keep_loaded() final { stays_loaded_ = true; }

 protected:
  /// Takes one tile, on the weights' device and in their dtype. A clip's tile is left as it came, to be
  /// `placed` a few frames at a time.
  using TileFunction = std::function<Tensor(const Tensor&)>;

  /// `tiling` is in pixels. It bounds memory on large pictures, and changes their result a little. Throws
  /// InputError.
  PublishedAutoencoder(int64_t compression, std::optional<Tiling> tiling);

  /// Loads what was read from `path`, with the replacements that `description` names. The files stay mapped.
  /// Throws InputError.
  void load_from(StoredTensors published, const fs::path& path, const Placement& placement,
                 const Json& description);
  /// For weights that come from elsewhere, in fp32.
  void stay_on(at::Device device) { placement_.device = device; }
  /// These bring their half back if it was unloaded, and return fp32.
  Tensor run_encoder(const Tensor& pixels, const TileFunction& encode_tile) const;
  Tensor run_decoder(const Tensor& latents, const TileFunction& decode_tile) const;
  const std::optional<Tiling>& tiling() const { return tiling_; }
  Tensor placed(const Tensor& x) const { return x.to(placement_.device, placement_.dtype); }

 private:
  virtual Module& encoder_half() const = 0;
  virtual Module& decoder_half() const = 0;

  void ensure_loaded(Module& half, std::string_view prefix) const;
  Tensor placed_if_still(const Tensor& x) const { return x.dim() == 4 ? placed(x) : x; }
  Tiling in_cells() const { return {tiling_->size / compression_, tiling_->stride / compression_}; }

  int64_t compression_;
  std::optional<Tiling> tiling_;
  StoredTensors stored_;
  Placement placement_;
  bool stays_loaded_ = false;
  mutable std::mutex loading_;  // a loader's threads encode side by side
};

}  // namespace calotype
