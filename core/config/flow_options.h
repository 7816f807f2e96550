#pragma once

#include <string>

#include "core/config/schema.h"

namespace calotype {

/// The keys of `method` that say how flow training draws and weighs its noise levels.
struct FlowOptions {
  std::string noise_levels = "uniform";
  double time_mean = 0;
  double time_std = 1;
  double shift = 1;
  std::string weighting = "none";
};

void describe(Binder& binder, FlowOptions& method);

}  // namespace calotype
