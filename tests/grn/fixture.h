#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/families/grn/class_model.h"
#include "core/families/grn/spec.h"
#include "core/families/grn/text_model.h"
#include "core/families/registry.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {

using testing::HasSubstr;

inline const std::string kGrnTextFile = "GRN_T2V_2B_FSA.pth";

fs::path grn_reference(const std::string& relative);
const Tensor& grn_case(const std::string& name);
const Json& grn_settings(const std::string& name);
ModelSource open_grn(const std::string& file);

template <class Kind>
std::unique_ptr<Kind> load_grn(const ModelSource& source, const Compute& compute) {
  return std::unique_ptr<Kind>(&dynamic_cast<Kind&>(*load_model(source, compute, all_families()).release()));
}

/// The authors' digits [B, D, ...] -> ours, [B T, D]
Tensor by_token(const Tensor& digits);

/// On the CPU, and on a GPU if there is one.
class Grn : public testing::TestWithParam<at::DeviceType> {
 protected:
  static at::Device device() { return GetParam(); }
  /// Compares with a stored case, and notes the difference in the test's report.
  static void expect_case(const Tensor& actual, const Tensor& expected, double tolerance,
                          const std::string& name);
  static void expect_case(const Tensor& actual, const std::string& name, double tolerance) {
    expect_case(actual, grn_case(name), tolerance, name);
  }
};

}  // namespace calotype::test
