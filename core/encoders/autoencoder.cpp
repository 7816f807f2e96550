#include "core/encoders/autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/dc_ae.h"
#include "core/encoders/flux2_autoencoder.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/hub/model_files.h"

namespace calotype {

Tensor Autoencoder::latent_of(const Tensor& levels) const {
  const at::NoGradGuard no_gradients;
  return encode(to_signed_unit(levels).unsqueeze(0))[0].cpu();
}

Json describe_autoencoder(const std::string& path_or_name, const FetchOptions& fetch) {
  const bool is_flux2 = PublishedConfig::beside(model_files(path_or_name, fetch)).text("_class_name", "") ==
                        "AutoencoderKLFlux2";
  return {{"type", is_flux2 ? "flux2" : "dc-ae"}, {"path", path_or_name}};
}

std::shared_ptr<Autoencoder> load_autoencoder(const Json& description, const Placement& placement,
                                              const FetchOptions& fetch) {
  if (description.at("type") == "pixels") {
    return std::make_shared<PixelAutoencoder>(description.at("channels"), description.at("patch"));
  }
  if (description.at("type") == "dc-ae" || description.at("type") == "flux2") {
    std::optional<Tiling> tiling;
    if (description.contains("tile_size"))
      tiling = Tiling{description.at("tile_size"), description.at("tile_stride")};
    const fs::path path = model_files(description.at("path"), fetch);
    if (description.at("type") == "flux2") return Flux2Autoencoder::load(path, placement, tiling);
    return DcAe::load(path, placement, tiling);
  }
  throw InputError(
      cat("The model needs the unknown autoencoder ", to_json_text(description), ". Use a newer Calotype."));
}

}  // namespace calotype
