#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/families/registry.h"
#include "core/families/wan/model.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {

using testing::HasSubstr;

/// For what the transformer gives.
inline constexpr double kWanTolerance = 3e-4;

fs::path wan_reference(const std::string& relative);
const Tensor& wan_case(const std::string& name);
ModelSource open_wan(const std::string& folder);
std::unique_ptr<wan::WanModel> load_wan(const ModelSource& source, const Compute& compute = {});
/// The options of the upstream class, with `changes` under its own names.
wan::TableOptions upstream_table(const Json& changes);

/// On the CPU, and on a GPU if there is one.
class Wan : public testing::TestWithParam<at::DeviceType> {
 protected:
  static at::Device device() { return GetParam(); }
  static std::unique_ptr<wan::WanModel> model_of(const std::string& folder) {
    return load_wan(open_wan(folder), {device()});
  }
};

}  // namespace calotype::test
