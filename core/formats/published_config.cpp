#include "core/formats/published_config.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {

PublishedConfig::PublishedConfig(Json values, std::string source)
    : values_(std::move(values)), source_(std::move(source)) {
  if (!values_.is_object()) throw InputError(source_ + " must be a mapping of keys to values.");
}

PublishedConfig PublishedConfig::beside(const fs::path& weights) {
  std::error_code unreadable;
  const fs::path file =
      (fs::is_directory(weights, unreadable) ? weights : weights.parent_path()) / "config.json";
  if (!fs::exists(file, unreadable)) {
    throw InputError(
        cat(file.string(), " is missing. Name the folder that holds the model's config and weights."));
  }
  return {read_json_file(file), file.string()};
}

bool PublishedConfig::has(const std::string& key) const {
  return values_.contains(key) && !values_[key].is_null();
}

int64_t PublishedConfig::size(const std::string& key, int64_t least, int64_t most,
                              std::optional<int64_t> fallback) const {
  if (!has(key) && fallback) return *fallback;
  if (has(key) && values_[key].is_number_integer()) {
    const auto value = values_[key].get<int64_t>();
    if (value >= least && value <= most) return value;
  }
  refuse(key, least == most ? cat(least) : cat("a whole number from ", least, " to ", most));
}

double PublishedConfig::number(const std::string& key) const {
  if (!has(key) || !values_[key].is_number()) refuse(key, "a number");
  return values_[key].get<double>();
}

double PublishedConfig::positive(const std::string& key, double most, std::optional<double> fallback) const {
  if (!has(key) && fallback) return *fallback;
  if (has(key) && values_[key].is_number()) {
    const auto value = values_[key].get<double>();
    if (value > 0 && value <= most) return value;
  }
  refuse(key, cat("a number above 0 and at most ", most));
}

double PublishedConfig::share(const std::string& key, double fallback) const {
  if (!has(key)) return fallback;
  if (!values_[key].is_number() || values_[key] < 0 || values_[key] >= 1)
    refuse(key, "a number from 0, below 1");
  return values_[key].get<double>();
}

bool PublishedConfig::flag(const std::string& key, bool fallback) const {
  if (!has(key)) return fallback;
  if (!values_[key].is_boolean()) refuse(key, "true or false");
  return values_[key].get<bool>();
}

std::string PublishedConfig::text(const std::string& key, const std::optional<std::string>& fallback) const {
  if (!has(key) && fallback) return *fallback;
  if (!has(key) || !values_[key].is_string()) refuse(key, "text");
  return values_[key].get<std::string>();
}

std::string PublishedConfig::choice(const std::string& key, const std::vector<std::string>& choices) const {
  std::string chosen = text(key, choices.front());
  if (std::ranges::find(choices, chosen) == choices.end()) refuse(key, join(choices, " or "));
  return chosen;
}

PublishedConfig PublishedConfig::section(const std::string& key) const {
  return {has(key) ? values_[key] : Json::object(), cat(source_, ": ", key)};
}

size_t PublishedConfig::length(const std::string& key, size_t most) const {
  if (!has(key)) return 0;
  if (!values_[key].is_array() || values_[key].size() > most) refuse(key, cat("a list of at most ", most));
  return values_[key].size();
}

PublishedConfig PublishedConfig::entry(const std::string& key, size_t index) const {
  if (!has(key) || !values_[key].is_array()) return *this;
  if (index >= values_[key].size()) refuse(key, cat("a list of at least ", index + 1));
  PublishedConfig narrowed = *this;
  narrowed.values_[key] = values_[key][index];
  return narrowed;
}

void PublishedConfig::refuse(const std::string& key, const std::string& wanted) const {
  const std::string found = has(key) ? to_json_text(values_[key]).substr(0, 200) : "absent";
  throw InputError(cat(source_, ": ", key, " must be ", wanted, ", but is ", found, "."));
}

}  // namespace calotype
