#pragma once

#include <functional>

#include "core/config/config.h"
#include "core/families/nit/network.h"
#include "core/families/nit/spec.h"
#include "core/train/model.h"

namespace calotype::nit {

/// The velocity at a state (tokens, fp64) and a time, with or without guidance.
using VelocityField = std::function<Tensor(const Tensor& state, double time, bool guided)>;

struct Integration {
  SampleConfig sample;
  SolverOptions solver;
  std::string path_type = "linear";
};

/// Carries noise at t = 1 to data at t = 0, in fp64. The SDE's noise comes from `generator`, a CPU one. The
/// observer may be empty; it sees tokens.
Tensor integrate(const Tensor& noise, const VelocityField& field, const Integration& settings,
                 const at::Generator& generator, const SampleObserver& observer);

/// The network's velocity for pictures of one size: v_null + guidance (v_label - v_null) where guided.
VelocityField guided_field(const Network& network, const std::vector<int64_t>& labels, Grid grid,
                           double guidance, const Compute& compute);

/// One draw for all pictures, in token layout, as the authors make it: [pictures * tokens, C, p, p].
Tensor initial_noise(const Architecture& architecture, int64_t pictures, Grid grid,
                     const at::Generator& generator);

}  // namespace calotype::nit
