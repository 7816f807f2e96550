#include "tests/grn/fixture.h"

namespace calotype::test {

fs::path grn_reference(const std::string& relative) {
  return source_path("tests/reference/grn") / relative;
}

const Tensor& grn_case(const std::string& name) {
  return reference_tensors("grn").at(name);
}

const Json& grn_settings(const std::string& name) {
  return reference_cases("grn").at(name);
}

ModelSource open_grn(const std::string& file) {
  return open_model(grn_reference("model") / file, WhichWeights::Best, all_families());
}

Tensor by_token(const Tensor& digits) {
  return digits.flatten(2).mT().flatten(0, 1).to(digits.is_floating_point() ? at::kFloat : at::kLong);
}

void Grn::expect_case(const Tensor& actual, const Tensor& expected, double tolerance,
                      const std::string& name) {
  const testing::AssertionResult near = is_near(actual, expected, tolerance);
  EXPECT_TRUE(near) << name;
  RecordProperty(name, near.message());
}

INSTANTIATE_TEST_SUITE_P(On, Grn, testing::ValuesIn(devices_to_test()), device_test_name);

}  // namespace calotype::test
