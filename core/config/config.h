#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/config/data_config.h"
#include "core/config/family_spec.h"

// The settings that every family shares. Their limits and help texts are in config.cpp.
namespace calotype {

inline const std::string kPixels = "pixels";  ///< the autoencoder that has no weights

struct ModelConfig {
  std::string family;
  std::string preset;
  std::filesystem::path path;
  std::filesystem::path autoencoder;
  int64_t pixel_patch = 4;
  std::optional<int64_t> tile_size;
  std::vector<std::string> freeze;
  std::filesystem::path weights;
  std::string weights_part = "predictor";
  bool strict_weights = true;
};

struct MethodConfig {
  std::string name;
};

struct LoraConfig {
  std::optional<int64_t> rank;  ///< unset for full training
  std::optional<double> alpha;
  std::vector<std::string> targets;
  std::filesystem::path start;
};

struct MemoryConfig {
  std::string frozen_weights = "auto";
  bool stream_blocks = false;
};

struct OptimizerConfig {
  double learning_rate = 1e-4;
  std::string schedule = "constant";
  int64_t warmup_steps = 0;
  double warmup_fraction = 0;
  double final_fraction = 0;
  std::vector<double> betas = {0.9, 0.999};
  double epsilon = 1e-8;
  double weight_decay = 0.01;
  std::vector<std::string> no_decay = {"*.bias", "*norm*", "*embedding*"};
  double clip_norm = 1;
  std::string moments = "fp32";
  std::string name = "adamw";
  double confidence_beta = 0.9999;
};

struct TrainConfig {
  std::string name;
  std::optional<int64_t> steps;
  std::optional<double> epochs;
  int64_t seed = 0;
  std::string precision = "auto";
  int64_t accumulate = 1;
  bool recompute = false;
  std::string device = "auto";
  std::vector<int64_t> gpus;
  int64_t threads = 0;
  int64_t max_skipped_steps = 5;
};

struct EmaConfig {
  bool enabled = true;
  double decay = 0.9999;
  bool warmup = true;
};

struct ParallelConfig {
  std::optional<int64_t> ranks;
  std::string sharding = "none";
  std::optional<int64_t> group_size;
  std::vector<std::string> parts;
  double bucket_megabytes = 25;
  double timeout = 600;
  int64_t restarts = 0;
  int64_t sequence_ranks = 1;
};

struct CheckpointConfig {
  int64_t every = 500;
  int64_t keep = 3;
  bool at_start = false;
};

struct ValidationConfig {
  int64_t every = 100;
};

struct SampleConfig {
  int64_t steps = 50;
  double guidance = 1;
};

struct PreviewConfig {
  int64_t every = 100;
  int64_t count = 16;
  std::vector<int64_t> labels;
  std::vector<std::string> prompts;
  std::vector<std::filesystem::path> references;
  std::filesystem::path model;
  std::optional<int64_t> steps;
  int64_t seed = 0;
  std::string weights = "ema";
  int64_t trajectory_frames = 12;
  std::optional<int64_t> frames;
};

void describe(Binder& binder, ModelConfig& model);
void describe(Binder& binder, MethodConfig& method);
void describe(Binder& binder, LoraConfig& lora);
void describe(Binder& binder, MemoryConfig& memory);
void describe(Binder& binder, OptimizerConfig& optimizer);
void describe(Binder& binder, TrainConfig& train);
void describe(Binder& binder, EmaConfig& ema);
void describe(Binder& binder, ParallelConfig& parallel);
void describe(Binder& binder, CheckpointConfig& checkpoint);
void describe(Binder& binder, ValidationConfig& validation);
void describe(Binder& binder, SampleConfig& sample);
void describe(Binder& binder, PreviewConfig& preview);

/// The shared keys and those of `family`.
Schema make_schema(const Catalog& catalog, const FamilySpec& family);

}  // namespace calotype
