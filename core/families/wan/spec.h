#pragma once

#include <optional>
#include <string>

#include "core/families/shared/spec_rules.h"
#include "core/formats/t5_names.h"

// Wan's own settings.
namespace calotype::wan {

inline const std::string kWan = "wan";
inline constexpr int64_t kWidthUnit = 32;  ///< of that preset

// The tasks: from text; from a picture, which further input channels describe; from either, with the picture
// as a clean first frame.
inline const std::string kTextToVideo = "t2v";
inline const std::string kImageToVideo = "i2v";
inline const std::string kEitherToVideo = "ti2v";

/// With two experts, the predictor is the one for high noise and this the one for low.
inline const std::string kLowExpert = "predictor_2";

// The authors' layout.
inline constexpr const char* kHighFolder = "high_noise_model";
inline constexpr const char* kLowFolder = "low_noise_model";
inline constexpr const char* kNativeAutoencoder21 = "Wan2.1_VAE.pth";
inline constexpr const char* kNativeAutoencoder22 = "Wan2.2_VAE.pth";

struct NetworkOptions {
  std::optional<int64_t> width;
  std::optional<int64_t> heads;
  std::optional<int64_t> blocks;
  std::string task;
  std::optional<double> boundary;
  std::filesystem::path text_encoder;
  std::optional<int64_t> text_tokens;

  int64_t tiny_width() const { return width.value_or(128); }
  int64_t tiny_heads() const { return heads.value_or(tiny_width() / kWidthUnit); }
};

/// Of a FlowTable. These defaults are the recipes'.
struct TableOptions {
  int64_t timesteps = 1000;
  double shift = 5;
  double sigma_max = 1;
  double sigma_min = 0;
  bool extra_one_step = true;
  bool inverse_timesteps = false;
  bool reverse_sigmas = false;
  std::vector<double> index_range = {0, 1};
};

struct MethodOptions {
  std::string experts = "both";
  std::vector<std::string> train_encoders;
  std::string weighting = "bell";
  std::string first_frame = "skip";
  double picture_share = 1;
  TableOptions table;
};

struct SamplerOptions {
  std::string solver = "unipc";
  double shift = 5;
  std::optional<double> guidance_2;
};

void describe(Binder& binder, NetworkOptions& network);
void describe(Binder& binder, MethodOptions& method);
void describe(Binder& binder, SamplerOptions& sampler);

FamilySpec spec();

}  // namespace calotype::wan
