#include "core/encoders/autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/dc_ae.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/hub/model_files.h"

namespace calotype {

std::shared_ptr<Autoencoder> load_autoencoder(const Json& description, const Placement& placement,
                                              const FetchOptions& fetch) {
  if (description.at("type") == "pixels") {
    return std::make_shared<PixelAutoencoder>(description.at("channels"), description.at("patch"));
  }
  if (description.at("type") == "dc-ae") {
    std::optional<Tiling> tiling;
    if (description.contains("tile_size"))
      tiling = Tiling{description.at("tile_size"), description.at("tile_stride")};
    return DcAe::load(model_files(description.at("path"), fetch), placement, tiling);
  }
  throw InputError(
      cat("The model needs the unknown autoencoder ", to_json_text(description), ". Use a newer Calotype."));
}

}  // namespace calotype
