#include "core/encoders/autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/dc_ae.h"
#include "core/encoders/flux2_autoencoder.h"
#include "core/encoders/grn_tokenizer.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/encoders/wan_autoencoder.h"
#include "core/hub/model_files.h"

namespace calotype {
namespace {

std::string autoencoder_type_at(const fs::path& path) {
  if (is_native_wan_autoencoder(path)) return "wan";
  const std::string name = PublishedConfig::beside(path).text("_class_name", "");
  if (name == wan_ae::kClassName) return "wan";
  return name == "AutoencoderKLFlux2" ? "flux2" : "dc-ae";
}

}  // namespace

Tensor Autoencoder::latent_of(const Tensor& levels) const {
  const at::NoGradGuard no_gradients;
  return encode(to_signed_unit(levels).unsqueeze(0))[0].cpu();
}

Json describe_autoencoder(const std::string& path_or_name, const FetchOptions& fetch) {
  const fs::path path = model_files(path_or_name, fetch);
  if (!is_grn_tokenizer(path)) return {{"type", autoencoder_type_at(path)}, {"path", path_or_name}};
  // A run may train on, so its checkpoint is named instead.
  const fs::path opened = open_grn_tokenizer(path).path;
  return {{"type", GrnTokenizer::kType}, {"path", opened == path ? path_or_name : opened.string()}};
}

std::shared_ptr<Autoencoder> load_autoencoder(const Json& description, const Placement& placement,
                                              const FetchOptions& fetch) {
  const Json& type = description.at("type");
  if (type == "pixels") {
    return std::make_shared<PixelAutoencoder>(description.at("channels"), description.at("patch"));
  }
  if (type == GrnTokenizer::kType && !description.contains("path"))
    return std::make_shared<GrnTokenizer>(GrnTokenizer::network_of(description), placement.device);
  if (type == "dc-ae" || type == "flux2" || type == "wan" || type == GrnTokenizer::kType) {
    std::optional<Tiling> tiling;
    if (description.contains("tile_size"))
      tiling = Tiling{description.at("tile_size"), description.at("tile_stride")};
    const fs::path path = model_files(description.at("path"), fetch);
    if (type == "flux2") return Flux2Autoencoder::load(path, placement, tiling, description);
    if (type == "wan") return WanAutoencoder::load(path, placement, tiling, description);
    if (type == GrnTokenizer::kType) return GrnTokenizer::load(path, placement, tiling, description);
    return DcAe::load(path, placement, tiling, description);
  }
  throw InputError(
      cat("The model needs the unknown autoencoder ", to_json_text(description), ". Use a newer Calotype."));
}

}  // namespace calotype
