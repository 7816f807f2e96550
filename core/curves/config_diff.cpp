#include "core/curves/config_diff.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/yaml_text.h"

namespace calotype {
namespace {

using FlatConfig = std::vector<std::pair<std::string, Json>>;

/// No schema says what the scalars are, since a run may come from another version.
Json untyped_json(const TypedValue& value) {
  if (value.kind == TypedValue::Kind::Nothing) return {};
  if (value.kind == TypedValue::Kind::Scalar) {
    const bool may_nest = value.text.find_first_of("[{") != std::string::npos;
    Json scalar = may_nest ? Json() : Json::parse(value.text, nullptr, false);
    return scalar.is_number() || scalar.is_boolean() ? scalar : Json(value.text);
  }
  Json json = value.kind == TypedValue::Kind::List ? Json::array() : Json::object();
  for (const TypedValue& item : value.items)
    (json.is_array() ? json.emplace_back() : json[item.name]) = untyped_json(item);
  return json;
}

void flatten_config(const TypedValue& mapping, const std::string& prefix, FlatConfig& flat) {
  for (const TypedValue& item : mapping.items) {
    if (item.kind == TypedValue::Kind::Mapping) {
      flatten_config(item, prefix + item.name + '.', flat);
    } else if (item.kind != TypedValue::Kind::Nothing) {
      flat.emplace_back(prefix + item.name, untyped_json(item));
    }
  }
}

FlatConfig read_flat_config(const RunFolder& run) {
  const bool only_waits = !fs::exists(run.config_file()) && fs::exists(run.launch_config());
  const fs::path file = only_waits ? run.launch_config() : run.config_file();
  FlatConfig flat;
  try {
    const TypedValue config = parse_yaml(read_file(file));
    if (config.kind != TypedValue::Kind::Mapping) throw YamlError("it holds no settings", 1);
    flatten_config(config, "", flat);
  } catch (const IoError& error) {
    throw InputError(cat(printable(error.what()), ". A run has its settings once it has started."));
  } catch (const YamlError& error) {
    throw InputError(cat(printable(file.string()), ":", error.line, ": ", error.what(),
                         ". Each of the run's checkpoints has a copy of this file."));
  }
  return flat;
}

}  // namespace

bool ComparedSetting::differs() const {
  return std::ranges::adjacent_find(values, std::not_equal_to{}) != values.end();
}

std::string ComparedSetting::text(size_t run) const {
  return values[run].is_null() ? "" : to_yaml_value(values[run]);
}

std::vector<ComparedSetting> compare_configs(const std::vector<RunFolder>& runs) {
  std::vector<ComparedSetting> settings;
  for (size_t run = 0; run < runs.size(); ++run) {
    auto place = settings.begin();  // of a new key: behind the one that it follows in this config
    for (auto& [key, value] : read_flat_config(runs[run])) {
      auto found = std::ranges::find(settings, key, &ComparedSetting::key);
      if (found == settings.end()) {
        const std::string section = key.substr(0, key.find('.') + 1);
        const auto is_sibling = [&](const ComparedSetting& other) { return other.key.starts_with(section); };
        if (place == settings.begin() || !is_sibling(place[-1]))
          place = std::find_if(place, settings.end(), is_sibling);
        found = settings.insert(place, {key, std::vector<Json>(runs.size())});
      }
      found->values[run] = std::move(value);
      place = found + 1;
    }
  }
  return settings;
}

}  // namespace calotype
