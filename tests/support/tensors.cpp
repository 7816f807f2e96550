#include "tests/support/tensors.h"

#include "core/nn/weights.h"
#include "tests/support/workspace.h"

namespace calotype::test {

testing::AssertionResult is_near(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (!actual.defined()) return testing::AssertionFailure() << "undefined";
  if (actual.sizes() != expected.sizes()) {
    return testing::AssertionFailure() << "shape " << format_shape(actual.sizes().vec()) << " instead of "
                                       << format_shape(expected.sizes().vec());
  }
  const auto gap =
      (actual.to(at::kCPU, at::kDouble) - expected.to(at::kCPU, at::kDouble)).abs().max().item<double>();
  if (gap <= tolerance) return testing::AssertionSuccess() << "within " << gap;
  return testing::AssertionFailure() << "off by " << gap << ", over " << tolerance;
}

testing::AssertionResult has_listed_tensors(Module& module, const fs::path& tensors_json) {
  const Json shapes = read_json_file(tensors_json);
  StoredTensors listed;
  for (const auto& [name, shape] : shapes.items()) listed[name].shape = shape.get<Shape>();
  const Mismatch mismatch = compare_weights(module, listed);
  return mismatch.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << mismatch.text();
}

std::vector<at::DeviceType> devices_to_test() {
  if (!at::hasCUDA()) return {at::kCPU};
  at::globalContext().setAllowTF32CuDNN(false);  // or convolutions would not be fp32
  return {at::kCPU, at::kCUDA};
}

std::string device_test_name(const testing::TestParamInfo<at::DeviceType>& device) {
  return device.param == at::kCPU ? "Cpu" : "Cuda";
}

const TensorMap& reference_tensors(const std::string& family) {
  static std::map<std::string, TensorMap> loaded;
  if (!loaded.contains(family))
    loaded[family] = load_tensors(source_path("tests/reference") / family / "cases.safetensors");
  return loaded[family];
}

const Json& reference_cases(const std::string& family) {
  static std::map<std::string, Json> loaded;
  if (!loaded.contains(family))
    loaded[family] = read_json_file(source_path("tests/reference") / family / "cases.json");
  return loaded[family];
}

}  // namespace calotype::test
