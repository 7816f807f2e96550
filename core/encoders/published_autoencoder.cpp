#include "core/encoders/published_autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"

namespace calotype {

PublishedAutoencoder::PublishedAutoencoder(int64_t compression, std::optional<Tiling> tiling)
    : compression_(compression), tiling_(tiling) {
  if (tiling && (tiling->stride <= 0 || tiling->stride > tiling->size || tiling->size % compression != 0 ||
                 tiling->stride % compression != 0)) {
    throw InputError(cat("The autoencoder cannot use tiles of ", tiling->size, " pixels every ",
                         tiling->stride, ". Both must be multiples of ", compression,
                         ", and the stride at most the tile's size."));
  }
}

void PublishedAutoencoder::unload_encoder() {
  if (!stays_loaded_ && !stored_.empty()) encoder_half().unload();
}

void PublishedAutoencoder::unload_decoder() {
  if (!stays_loaded_ && !stored_.empty()) decoder_half().unload();
}

void PublishedAutoencoder::load_from(StoredTensors published, const fs::path& path,
                                     const Placement& placement, const Json& description) {
  stored_ = with_replacements(std::move(published), description);
  // Their activations overflow fp16.
  placement_ = {placement.device, placement.dtype == at::kHalf ? at::kFloat : placement.dtype};
  load_weights(*this, stored_, placement_, path.string());
}

void PublishedAutoencoder::ensure_loaded(Module& half, std::string_view prefix) const {
  const std::scoped_lock lock(loading_);
  if (stored_.empty() || half.parameters().front().parameter->value.defined()) return;
  load_weights(half, tensors_under(stored_, prefix), placement_, "The autoencoder");
}

Tensor PublishedAutoencoder::run_encoder(const Tensor& pixels, const TileFunction& encode_tile) const {
  if (pixels.size(-2) % compression_ != 0 || pixels.size(-1) % compression_ != 0) {
    throw InputError(cat("The autoencoder needs sides that are multiples of ", compression_, ", not ",
                         pixels.size(-1), " x ", pixels.size(-2), "."));
  }
  ensure_loaded(encoder_half(), "encoder.");
  const auto whole = [&](const Tensor& x) { return encode_tile(placed_if_still(x)).to(at::kFloat); };
  return tiling_ ? map_in_tiles(pixels, *tiling_, in_cells(), whole) : whole(pixels);
}

Tensor PublishedAutoencoder::run_decoder(const Tensor& latents, const TileFunction& decode_tile) const {
  ensure_loaded(decoder_half(), "decoder.");
  const auto whole = [&](const Tensor& z) { return decode_tile(placed_if_still(z)).to(at::kFloat); };
  return tiling_ ? map_in_tiles(latents, in_cells(), *tiling_, whole) : whole(latents);
}

}  // namespace calotype
