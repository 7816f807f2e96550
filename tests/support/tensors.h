#pragma once

#include <gtest/gtest.h>

#include "core/base/json.h"
#include "core/nn/tensor_io.h"

namespace calotype::test {

/// Equal shapes, and no entry further apart than `tolerance`. NaN is never near.
testing::AssertionResult is_near(const Tensor& actual, const Tensor& expected, double tolerance);

/// Whether a module has exactly the tensors of a `real/.../tensors.json`.
testing::AssertionResult has_listed_tensors(Module& module, const fs::path& tensors_json);

/// The CPU, and a GPU if there is one, with the names that INSTANTIATE_TEST_SUITE_P gives them.
std::vector<at::DeviceType> devices_to_test();
std::string device_test_name(const testing::TestParamInfo<at::DeviceType>& device);

/// tests/reference/<family>/cases.safetensors and cases.json, read once.
const TensorMap& reference_tensors(const std::string& family);
const Json& reference_cases(const std::string& family);

}  // namespace calotype::test
