#pragma once

#include <optional>
#include <string>

#include "core/config/flow_options.h"
#include "core/families/shared/spec_rules.h"

// Sana's own settings.
namespace calotype::sana {

inline const std::string kSana = "sana";
inline const std::string kSprint = "sprint";
/// Of linear attention, at every size.
inline constexpr int64_t kHeadSize = 32;
/// Whose autoencoder and text encoder serve a network that comes without.
inline const std::string kUsualPipeline = "Efficient-Large-Model/Sana_600M_1024px_diffusers";

struct NetworkOptions {
  std::optional<int64_t> width;
  std::optional<int64_t> depth;
  bool sprint_teacher = false;
  std::filesystem::path text_encoder;
  std::optional<int64_t> text_tokens;
  std::filesystem::path instruction_file;
  std::optional<bool> softcap;
};

struct SprintOptions {
  std::filesystem::path teacher;
  std::vector<double> guidance_scales = {4, 4.5, 5};
  double angle_mean = 0.2;
  double angle_std = 1.6;
  int64_t tangent_warmup_steps = 4000;
  double adversarial_weight = 0.5;
  std::vector<int64_t> head_blocks;
  double critic_angle_mean = -0.6;
  double critic_angle_std = 1;
  double max_time_share = 0.5;
  bool misaligned_pairs = true;
  double discriminator_rate = 1;
};

/// The keys of `sample` beside those of every family.
struct SampleOptions {
  double shift = 3;
  double middle_angle = 1.3;
  bool binning = false;
  std::filesystem::path instruction_file;
  std::optional<bool> softcap;
};

void describe(Binder& binder, NetworkOptions& network);
void describe(Binder& binder, SprintOptions& method);
void describe(Binder& binder, SampleOptions& sample);

FamilySpec spec();

}  // namespace calotype::sana
