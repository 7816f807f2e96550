#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.h"

// The `data` section. Its limits and help texts are in data_config.cpp.
namespace calotype {

struct SourceConfig {
  std::filesystem::path path;
  double repeats = 1;
  std::filesystem::path masks;
  std::vector<std::filesystem::path> references;
  bool validation = false;
  std::string caption_suffix;
};

struct DataConfig {
  std::filesystem::path path;
  std::vector<SourceConfig> sources;
  int64_t resolution = 32;
  std::vector<int64_t> other_resolutions;
  std::vector<double> resolution_weights;
  int64_t batch_size = 64;

  std::string layout = "buckets";
  std::optional<int64_t> pack_tokens;
  std::optional<int64_t> pack_pictures;
  int64_t pack_overhead = 0;
  std::optional<double> pack_share;
  std::string pack_rule = "histogram";
  std::vector<int64_t> extra_squares;
  std::optional<int64_t> bucket_step;
  std::optional<int64_t> bucket_min_side;
  std::optional<int64_t> bucket_max_side;
  bool bucket_upscale = true;

  bool flip = false;
  bool grey = false;
  std::string crop = "center";
  std::vector<int64_t> background = {255, 255, 255};
  bool alpha_mask = false;
  std::filesystem::path masks;
  std::vector<std::filesystem::path> references;
  int64_t clip_frames = 1;

  std::optional<int64_t> frames;  ///< unset for a family of stills
  int64_t min_frames = 1;
  double frame_rate = 16;
  std::string windows = "head";
  std::optional<int64_t> window_stride;
  int64_t window_count = 2;

  std::vector<std::string> class_names;
  std::vector<std::string> only_classes;
  std::vector<std::string> without_classes;
  bool class_captions = false;
  std::string caption_lines = "first";
  std::string caption_column;
  std::string text_encoding = "windows-1252";
  std::string trigger_word;
  double caption_dropout = 0;
  double short_caption_share = 0;

  double validation_fraction = 0;
  bool folder_repeats = true;
  std::optional<int64_t> max_samples;
  std::filesystem::path cache;
  std::optional<int64_t> workers;

  /// `path`, if it is set, and then `sources`.
  std::vector<SourceConfig> all_sources() const;
  /// The source, or folder of masks or references, that `place` lies in, if any.
  std::optional<std::filesystem::path> folder_holding(const std::filesystem::path& place) const;
};

void describe(Binder& binder, SourceConfig& source);
void describe(Binder& binder, DataConfig& data);

/// Checks the rules that span several keys.
void validate_data(const Settings& settings, std::vector<Problem>& problems);

/// Throws InputError if writing to `path`, which `flag` named, would write into the dataset.
void check_outside_dataset(const Settings& settings, const std::filesystem::path& path,
                           const std::string& flag);

}  // namespace calotype
