#include "core/families/grn/digits.h"

#include "core/config/config.h"
#include "core/encoders/grn_tokenizer.h"

namespace calotype::grn {
namespace {

constexpr int64_t kShareFeatures = 256;

}  // namespace

Grid grid_of(const Tensor& latent) {
  return {latent.dim() == 4 ? latent.size(1) : 1, latent.size(-2), latent.size(-1)};
}

Tensor tokens_of(const Tensor& latent) {
  return latent.flatten(1).t();
}

Codec::Codec(Hbq quantiser, const Json& autoencoder)
    : quantiser_(quantiser),
      is_bounded_(autoencoder.at("type") == kPixels || autoencoder.at("type") == GrnTokenizer::kType) {}

Tensor Codec::digits_of(const Tensor& tokens) const {
  return quantiser_.digits_of(is_bounded_ ? tokens : at::tanh(tokens / 2));
}

Tensor Codec::latents_of(const Tensor& digits) const {
  const Tensor levels = quantiser_.latents_of(digits.mT());
  return is_bounded_ ? levels : 2 * at::atanh(levels);
}

ShareEmbedder::ShareEmbedder(int64_t width)
    : first_(add<Linear>("mlp.0", kShareFeatures, width, LinearOptions{.init = Init::normal(0.02)})),
      second_(add<Linear>("mlp.2", width, width, LinearOptions{.init = Init::normal(0.02)})) {}

Tensor ShareEmbedder::forward(const Tensor& shares) const {
  // The share is not multiplied by 1000.
  return second_.forward(at::silu(first_.forward(sinusoidal_features(shares, kShareFeatures))));
}

}  // namespace calotype::grn
