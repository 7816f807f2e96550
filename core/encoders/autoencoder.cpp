#include "core/encoders/autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/pixel_autoencoder.h"

namespace calotype {

std::shared_ptr<Autoencoder> load_autoencoder(const Json& description, const Placement& /*placement*/) {
  if (description.at("type") == "pixels") {
    return std::make_shared<PixelAutoencoder>(description.at("channels"), description.at("patch"));
  }
  throw InputError(
      cat("The model needs the unknown autoencoder ", to_json_text(description), ". Use a newer Calotype."));
}

}  // namespace calotype
