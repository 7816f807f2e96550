#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/checkpoints/tensor_statistics.h"
#include "core/formats/safetensors.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

template <class Bits>
StoredTensor tensor_of(DType type, const std::vector<Bits>& values) {
  const auto bytes = std::make_shared<std::string>(reinterpret_cast<const char*>(values.data()),
                                                   values.size() * sizeof(Bits));
  return {.dtype = type, .shape = {std::ssize(values)}, .bytes = *bytes, .buffer = bytes};
}

TEST(TensorStatistics, EveryFormatHasItsOwnLimits) {
  // -2, the least positive number, the greatest, and what is not finite.
  const std::vector<std::tuple<StoredTensor, double, double>> cases = {
      {tensor_of<uint16_t>(DType::F16, {0xc000, 0x0001, 0x7bff, 0x7c00, 0xfe00}), 0x1p-24, 65504},
      {tensor_of<uint16_t>(DType::BF16, {0xc000, 0x0001, 0x7f7f, 0xff80, 0x7fc0}), 0x1p-133, 0x1.fep127},
      {tensor_of<uint8_t>(DType::F8E4M3, {0xc0, 0x01, 0x7e, 0x7f, 0xff}), 0x1p-9, 448},
      {tensor_of<uint8_t>(DType::F8E5M2, {0xc0, 0x01, 0x7b, 0x7c, 0x7d}), 0x1p-16, 57344},
      {tensor_of<float>(DType::F32, {-2, 0x1p-149F, 3, NAN, -INFINITY}), 0x1p-149, 3}};
  for (auto [tensor, least, greatest] : cases) {
    SCOPED_TRACE(std::string(dtype_name(tensor.dtype)));
    const TensorStatistics found = measure_tensor(tensor);
    EXPECT_EQ(found.min, -2);
    EXPECT_EQ(found.max, greatest);
    EXPECT_EQ(found.non_finite, 2);
    tensor.bytes = tensor.bytes.substr(element_size(tensor.dtype), element_size(tensor.dtype));
    EXPECT_EQ(measure_tensor(tensor).mean, least);
  }
  EXPECT_EQ(measure_tensor(tensor_of<int8_t>(DType::I8, {-128, 0, 2})).mean, -42);
  EXPECT_EQ(measure_tensor(tensor_of<double>(DType::F64, {-1.7e308, 1.7e308})).histogram.back(), 1);
}

TEST(TensorStatistics, InspectGivesThemWithHistograms) {
  const Workspace workspace;
  std::vector<int32_t> ramp(128'000);  // more than one piece
  std::iota(ramp.begin(), ramp.end(), 0);
  write_stored(workspace / "w.safetensors", {{"ramp", tensor_of(DType::I32, ramp)},
                                             {"ones", tensor_of<float>(DType::F32, {1, 1})},
                                             {"lost", tensor_of<float>(DType::F32, {NAN})},
                                             {"none", tensor_of<float>(DType::F32, {})}});
  Json tensors =
      run_calotype({"inspect", workspace / "w.safetensors", "--tensors", "--json"}).json()["tensors"];
  const Json& found = tensors["ramp"]["statistics"];
  EXPECT_EQ(found["mean"], 63'999.5);
  EXPECT_NEAR(found["std"].get<double>(), std::sqrt((128'000.0 * 128'000 - 1) / 12), 1e-6);
  EXPECT_EQ(found["zeros"], 1);
  EXPECT_EQ(found["histogram"], std::vector(64, 2000));
  EXPECT_EQ(tensors["ones"]["statistics"]["histogram"][32], 2);
  EXPECT_TRUE(tensors["lost"]["statistics"]["mean"].is_null());
  EXPECT_EQ(tensors["none"]["statistics"]["non_finite"], 0);
  EXPECT_THAT(run_calotype({"inspect", workspace / "w.safetensors", "--tensors"}).out,
              testing::HasSubstr("1 not finite"));
}

}  // namespace
}  // namespace calotype::test
