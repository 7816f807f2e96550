#include "tests/nit/fixture.h"

#include "core/encoders/pixel_autoencoder.h"
#include "core/families/registry.h"
#include "tests/support/workspace.h"

namespace calotype::test {

fs::path nit_reference(const std::string& relative) {
  return source_path("tests/reference/nit") / relative;
}

const Tensor& nit_case(const std::string& name) {
  return reference_tensors("nit").at(name);
}

std::vector<Compute> computes_to_test() {
  std::vector<Compute> computes = {{.recompute = false}, {.recompute = true}};
  if (at::hasCUDA()) {
    for (const bool recompute : {false, true})
      computes.push_back({at::Device(at::kCUDA, 0), at::kFloat, recompute});
  }
  return computes;
}

std::string compute_name(const testing::TestParamInfo<Compute>& info) {
  return std::string(info.param.device.is_cpu() ? "Cpu" : "Cuda") +
         (info.param.recompute ? "Recomputed" : "");
}

std::unique_ptr<Model> load_reference_model(const std::string& folder, const Compute& compute,
                                            const Json& changes) {
  // The autoencoder has cases of its own. Here a cell of the latent is a pixel.
  ModelSource source{.description = {"nit", read_json_file(nit_reference(folder) / "config.json"),
                                     PixelAutoencoder::description(1, 1)}};
  source.description.network.update(changes);
  source.weights[kPredictor] = read_safetensors(nit_reference(folder) / "model.safetensors").tensors;
  return load_model(source, compute, all_families());
}

const nit::Network& network_of(const Model& model) {
  return dynamic_cast<const nit::Network&>(*model.part(kPredictor).module);
}

std::vector<nit::Grid> grids_of(const Tensor& sizes) {
  std::vector<nit::Grid> grids;
  for (const Tensor& size : sizes.unbind())
    grids.push_back({size[0].item<int64_t>(), size[1].item<int64_t>()});
  return grids;
}

}  // namespace calotype::test
