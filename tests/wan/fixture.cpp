#include "tests/wan/fixture.h"

namespace calotype::test {

INSTANTIATE_TEST_SUITE_P(, Wan, testing::ValuesIn(devices_to_test()), device_test_name);

fs::path wan_reference(const std::string& relative) {
  return source_path("tests/reference/wan") / relative;
}

const Tensor& wan_case(const std::string& name) {
  return reference_tensors("wan").at(name);
}

ModelSource open_wan(const std::string& folder) {
  return open_model(wan_reference(folder), WhichWeights::Best, all_families());
}

std::unique_ptr<wan::WanModel> load_wan(const ModelSource& source, const Compute& compute) {
  return std::unique_ptr<wan::WanModel>(
      dynamic_cast<wan::WanModel*>(load_model(source, compute, all_families()).release()));
}

wan::TableOptions upstream_table(const Json& changes) {
  return {.timesteps = changes.value("num_train_timesteps", 1000),
          .shift = changes.value("shift", 3.0),
          .sigma_min = changes.value("sigma_min", 0.003 / 1.002),
          .extra_one_step = changes.value("extra_one_step", false),
          .inverse_timesteps = changes.value("inverse_timesteps", false),
          .reverse_sigmas = changes.value("reverse_sigmas", false),
          .index_range = {changes.value("min_timestep_boundary", 0.0),
                          changes.value("max_timestep_boundary", 1.0)}};
}

}  // namespace calotype::test
