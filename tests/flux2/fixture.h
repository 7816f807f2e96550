#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/encoders/flux2_autoencoder.h"
#include "core/families/flux2/layouts.h"
#include "core/families/flux2/prompt_encoder.h"
#include "core/families/flux2/transformer.h"
#include "core/nn/lora_files.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {

using testing::HasSubstr;

/// For activations, latents and decoded pictures.
inline constexpr double kFlux2Tolerance = 5e-4;

fs::path flux2_reference(const std::string& relative);
const Tensor& flux2_case(const std::string& name);
/// The names and shapes in a `real/.../tensors.json`.
StoredTensors listed_tensors(const std::string& folder);
/// The config.json of a folder of the fixture, with a merge patch applied.
PublishedConfig changed_config(const std::string& folder, const char* changes);
Image flux2_picture(const std::string& relative);
/// Of its middle, in whole tokens. -> [1, C, h, w]
Tensor encode_reference(const Image& picture, const Autoencoder& autoencoder);

/// The fixture's model in fp32: on the CPU, and on a GPU if there is one.
class Flux2 : public testing::TestWithParam<at::DeviceType> {
 protected:
  Flux2();

  static at::Device device() { return GetParam(); }
  static Pass new_pass(at::ScalarType dtype = at::kFloat) { return {device(), dtype, BlockRunner()}; }
  static Tensor input(const std::string& name) { return flux2_case(name).to(device()); }
  static std::shared_ptr<Flux2Autoencoder> autoencoder(std::optional<Tiling> tiling = {});
  static flux2::PromptEncoder prompt_encoder() { return flux2::PromptEncoder(flux2_reference("model")); }

  /// The transformer's output for the `dit.*` inputs.
  Tensor dit_output(Pass& pass) const;
  Tensor dit_output(const std::shared_ptr<LoraAdapter>& adapter = {}, double strength = 1);
  std::shared_ptr<LoraAdapter> lora_at(const fs::path& path);

  flux2::StoredTransformer stored = flux2::open_transformer(flux2_reference("model/transformer"));
  flux2::Transformer transformer{stored.architecture};
  NativeLayers native = flux2::native_layers(stored.architecture);
};

}  // namespace calotype::test
