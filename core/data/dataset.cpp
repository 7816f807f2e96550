#include "core/data/dataset.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/data/sources/parallel.h"

namespace calotype {
namespace {

/// The model is not known yet. Lengths of 4k + 1 suit autoencoders whose frame stride is 1, 2 or 4.
constexpr int64_t kFullWindowMultiple = 4;

CaptionLines caption_lines_named(const std::string& name) {
  return name == "join" ? CaptionLines::Join : name == "random" ? CaptionLines::Random : CaptionLines::First;
}

std::optional<WindowOptions> window_options(const DataConfig& config) {
  if (!config.frames) return std::nullopt;
  const std::map<std::string, WindowRule> rules = {{"head", WindowRule::Head},
                                                   {"chunk", WindowRule::Chunk},
                                                   {"slide", WindowRule::Slide},
                                                   {"uniform", WindowRule::Uniform},
                                                   {"full", WindowRule::Full}};
  return WindowOptions{.rate = config.frame_rate,
                       .frames = *config.frames,
                       .rule = rules.at(config.windows),
                       .stride = config.window_stride.value_or(std::max<int64_t>(1, *config.frames / 2)),
                       .count = config.window_count,
                       .frame_multiple = kFullWindowMultiple};
}

}  // namespace

Dataset::Dataset(const Settings& settings, const DatasetReading& reading)
    : config_(settings.section<DataConfig>("data")),
      cache_folder_(config_.cache.empty() ? user_cache_folder() : config_.cache) {
  for (const SourceConfig& source : config_.all_sources()) {
    sources_.push_back({source.path, source.masks, source.repeats, source.validation, source.references,
                        source.caption_suffix});
  }
  if (!config_.cache.empty()) check_outside_dataset(settings, cache_folder_, "data.cache");
  if (config_.folder_holding(cache_folder_)) cache_folder_.clear();
  try {
    scan_ = scan_sources({.sources = sources_,
                          .caption_lines = caption_lines_named(config_.caption_lines),
                          .caption_column = config_.caption_column,
                          .text_encoding = config_.text_encoding,
                          .class_names = config_.class_names,
                          .only_classes = config_.only_classes,
                          .without_classes = config_.without_classes,
                          .class_captions = config_.class_captions,
                          .short_captions = config_.short_caption_share > 0,
                          .folder_repeats = config_.folder_repeats,
                          .clip_frames = config_.clip_frames,
                          .windows = window_options(config_),
                          .min_frames = config_.min_frames,
                          .validation_fraction = config_.validation_fraction,
                          .max_samples = config_.max_samples,
                          .cache_folder = cache_folder_,
                          .read_again = reading.thorough,
                          .threads = usable_cores(),
                          .progress = reading.progress});
  } catch (const InputError& error) {
    // A message that starts with a key is about that setting; any other is about the data.
    const std::string message = error.what();
    const std::string key = message.substr(0, message.find(' '));
    if (settings.schema().find(key) != nullptr) settings.refuse(key, message.substr(key.size() + 1));
    settings.refuse(config_.sources.empty() ? "data.path" : "data.sources", "cannot be used: " + message);
  }
  fingerprint_ = index().fingerprint();
}

int64_t Dataset::held_out_count() const {
  return std::ranges::count(index().samples, true, &Sample::held_out);
}

int64_t Dataset::referenced_count() const {
  return std::ranges::count_if(index().samples,
                               [&](const Sample& sample) { return !index().references(sample).empty(); });
}

int64_t Dataset::channels() const {
  const auto is_grey = [](const Store& store) {
    return store.array && (store.array->shape.size() == 3 || store.array->shape[3] == 1);
  };
  return config_.grey || std::ranges::all_of(index().stores, is_grey) ? 1 : 3;
}

bool Dataset::is_in_memory() const {
  return std::ranges::all_of(index().stores, [](const Store& store) { return store.array != nullptr; });
}

std::vector<std::string> Dataset::class_names() const {
  const std::vector<std::string>& names = index().class_names;
  for (size_t label = 0; label < names.size(); ++label) {
    if (names[label] != std::to_string(label)) return names;
  }
  return {};
}

void Dataset::follow_classes(const std::vector<std::string>& known) {
  if (!config_.class_names.empty() || class_names().empty()) return;
  std::map<std::string, int32_t> label_of;
  for (size_t label = 0; label < known.size(); ++label) label_of.emplace(known[label], label);
  std::vector<int32_t> labels;
  for (const std::string& name : index().class_names) {
    if (!label_of.contains(name)) return;
    labels.push_back(label_of[name]);
  }
  for (Sample& sample : scan_.index.samples) sample.label = labels[sample.label];
  scan_.index.class_names = known;
  fingerprint_ = index().fingerprint();
}

}  // namespace calotype
