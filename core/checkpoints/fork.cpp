#include "core/checkpoints/fork.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.h"
#include "core/config/loader.h"

namespace calotype {
namespace {

using KeyValues = std::map<std::string, Json>;

std::string config_text(Settings layout, const KeyValues& values) {
  for (const Field& field : layout.schema().fields)
    layout.resolve(field.key, values.contains(field.key) ? values.at(field.key) : Json());
  return layout.to_yaml();
}

/// Naming a pretrained encoder again, or a preset that does, would undo its training.
bool has_trained_encoder(const ForkSource& source) {
  const auto is_trained = [&](const char* role, const char* part) {
    return std::ranges::count(source.roles, role) > 0 && source.model.value(part, Json()).contains("path");
  };
  return is_trained("ae", "autoencoder") || is_trained("text_encoder", "text_encoder");
}

KeyValues values_for_fork(const Settings& before, const ForkSource& source) {
  KeyValues values;
  for (const Field& field : before.schema().fields) {
    const bool is_of_machine = field.section() == "parallel" || field.key == "train.device" ||
                               field.key == "train.gpus" || field.key == "train.threads" ||
                               field.key == "train.precision";
    if (before.get(field.key).is_null() || (is_of_machine && source.changes_machine)) continue;
    values[field.key] = before.get(field.key);
  }
  // What the old run started from would be laid over the checkpoint.
  for (const char* key : {"model.weights", "model.weights_part", "model.strict_weights", "lora.start"})
    values.erase(key);
  if (has_trained_encoder(source)) {
    for (const char* key : {"model.preset", "model.autoencoder", "model.text_encoder"}) values.erase(key);
  }
  // A stored config has a patch even where the model brought its own.
  if (!values.contains("model.autoencoder")) values.erase("model.pixel_patch");
  values["model.path"] = source.checkpoint.string();
  values["train.name"] = cat(before.get("train.name").get<std::string>(), ", fork of step ", source.step);
  return values;
}

}  // namespace

std::string fork_config(const ForkSource& source, const Catalog& catalog) {
  const auto read = [&](const std::string& text) {
    return read_config({.text = text, .file = source.checkpoint / "config.yaml"}, catalog);
  };
  const Settings before = read(source.config).settings;
  const KeyValues wanted = values_for_fork(before, source);
  const ConfigReading full = read(config_text(before, wanted));

  // A model brings defaults of its own for sampling, so that section is always spelt out.
  KeyValues given = wanted;
  std::erase_if(given, [&](const auto& entry) {
    const auto& [key, value] = entry;
    const bool sizes_lost_preset = !wanted.contains("model.preset") && key.starts_with("model.") &&
                                   key != "model.path" &&
                                   std::ranges::count(full.problems, key, &Problem::key) > 0;
    const bool is_default = value == full.settings.schema().find(key)->default_value;
    return sizes_lost_preset || (is_default && key != "model.family" && !key.starts_with("sample."));
  });
  // Leaving a key out can change the default of another, which then comes back.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const Settings now = read(config_text(before, given)).settings;
    for (const auto& [key, value] : wanted) {
      const bool is_refused = std::ranges::count(full.problems, key, &Problem::key) > 0;
      if (!is_refused && now.get(key) != value) has_changed |= given.emplace(key, value).second;
    }
  }
  return config_text(before, given);
}

}  // namespace calotype
