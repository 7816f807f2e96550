#pragma once

#include <optional>
#include <string>

#include "core/config/flow_options.h"
#include "core/families/shared/spec_rules.h"

// FLUX.2-klein's own settings.
namespace calotype::flux2 {

inline const std::string kFlux2 = "flux2";
inline constexpr int64_t kTinyHeadSize = 32;

struct NetworkOptions {
  std::optional<int64_t> width;
  std::optional<int64_t> double_blocks;
  std::optional<int64_t> single_blocks;
  std::filesystem::path text_encoder;
  std::optional<int64_t> text_tokens;
  std::optional<bool> distilled;
};

struct MethodOptions : FlowOptions {
  double copy_share = 0;

  int64_t rollout_steps = 4;
  std::vector<double> step_weights = {8, 4, 2, 1};
  std::string teacher_prompt = "The output must be exactly the same as the reference image.";
  bool teacher_sees_caption = false;
  double teacher_decay = 0.9999;
  double teacher_warmup_decay = 0.999;
  int64_t teacher_warmup_steps = 200;

  /// What goes with a picture that is shown as its own reference.
  std::string instruction_for(const std::string& caption) const;
};

void describe(Binder& binder, NetworkOptions& network);
void describe(Binder& binder, MethodOptions& method);

FamilySpec spec();

}  // namespace calotype::flux2
