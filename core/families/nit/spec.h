#pragma once

#include <optional>
#include <string>

#include "core/families/nit/architecture.h"
#include "core/families/shared/spec_rules.h"

// NiT's own settings.
namespace calotype::nit {

struct NetworkOptions : SizeOptions {
  std::string positions;
  std::optional<int64_t> classes;

  /// `base` with the sizes that were given.
  Architecture applied_to(Architecture base) const;
};

struct FlowOptions {
  double class_dropout = 0.1;
  double time_mean = 0;
  double time_std = 1;
  double direction_weight = 1;
  std::string interpolation;
  std::filesystem::path teacher;
  double teacher_weight = 1;
  std::optional<int64_t> teacher_block;
  bool cache_teacher = false;
};

struct SolverOptions {
  std::string solver = "ode";
  double guidance_low = 0;
  double guidance_high = 1;
};

void describe(Binder& binder, NetworkOptions& network);
void describe(Binder& binder, FlowOptions& flow);
void describe(Binder& binder, SolverOptions& solver);

FamilySpec spec();

}  // namespace calotype::nit
