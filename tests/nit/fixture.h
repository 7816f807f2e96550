#pragma once

#include "core/families/nit/flow.h"
#include "core/train/model.h"
#include "tests/support/tensors.h"

namespace calotype::test {

fs::path nit_reference(const std::string& relative);
const Tensor& nit_case(const std::string& name);

/// The CPU, and a GPU if there is one, with recomputation off and on.
std::vector<Compute> computes_to_test();
std::string compute_name(const testing::TestParamInfo<Compute>& info);

/// `folder` is "model" or "variant". `changes` are applied to its config.json.
std::unique_ptr<Model> load_reference_model(const std::string& folder, const Compute& compute,
                                            const Json& changes = Json::object());
const nit::Network& network_of(const Model& model);

/// [B, 2], height first
std::vector<nit::Grid> grids_of(const Tensor& sizes);

}  // namespace calotype::test
