#pragma once

#include <optional>
#include <string>

#include "core/families/grn/architecture.h"
#include "core/families/shared/spec_rules.h"

// GRN's own settings. A "share" is that of true digits: 0 is pure noise, and 1 is clean.
namespace calotype::grn {

inline const std::string kGrn = "grn";

struct NetworkOptions : SizeOptions {
  std::string network = kClassKind;
  std::string digits;
  std::optional<int64_t> rounds;
  std::optional<int64_t> bottleneck;
  std::optional<int64_t> classes;
  std::string attention;
  std::filesystem::path text_encoder;
  std::optional<int64_t> text_tokens;

  /// `base` with what was given.
  ClassArchitecture applied_to(ClassArchitecture base) const;
  TextArchitecture applied_to(TextArchitecture base) const;
};

struct RefineOptions {
  double share_mean = -0.8;
  double share_std = 0.8;
  double share_shift = 1;
  double class_dropout = 0.1;
  double length_power = 0.5;
  double picture_share = 0;
};

struct SamplerOptions {
  std::string schedule = "linear";
  double temperature = 1;
  double shift = 1;
  double guidance_low = 0;
  double guidance_high = 1;
  int64_t entropy_warmup = 5;            ///< n0
  std::optional<double> entropy_slope;   ///< k
  std::optional<double> entropy_offset;  ///< b
  int64_t min_steps = 20;

  /// What is wrong, as a key's name and the rest of a sentence; or nothing.
  std::optional<std::pair<std::string, std::string>> fault() const;
};

void describe(Binder& binder, NetworkOptions& network);
void describe(Binder& binder, RefineOptions& method);
void describe(Binder& binder, SamplerOptions& sampler);

FamilySpec spec();

}  // namespace calotype::grn
