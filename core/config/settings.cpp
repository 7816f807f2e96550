#include "core/config/settings.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/yaml_text.h"

namespace calotype {

std::string Problem::text() const {
  return cat(origin.source, origin.line > 0 ? cat(":", origin.line) : "", ": ", message);
}

void throw_problems(const std::vector<Problem>& problems) {
  if (problems.empty()) return;
  std::vector<std::string> lines(problems.size());
  std::ranges::transform(problems, lines.begin(), &Problem::text);
  throw InputError(join(lines, "\n"));
}

Settings::Settings(Schema schema, std::string source)
    : schema_(std::move(schema)), source_(std::move(source)) {
  for (const Field& field : schema_.fields) values_[field.key] = field.default_value;
}

void Settings::give(const std::string& key, Json value, Origin origin) {
  resolve(key, std::move(value));
  origins_[key] = std::move(origin);
}

void Settings::resolve(const std::string& key, Json value) {
  values_.at(key) = std::move(value);
}

void Settings::set_default(const std::string& key, const Json& value) {
  if (!was_given(key)) resolve(key, value);
  for (Field& field : schema_.fields) {
    if (field.key == key) field.default_value = value;
  }
}

void Settings::reset(const std::string& key) {
  resolve(key, schema_.find(key)->default_value);
  origins_.erase(key);
}

Json Settings::values_of(const std::string& section) const {
  Json values = Json::object();
  for (const Field* field : schema_.fields_of(section)) {
    if (!get(field->key).is_null()) values[field->name()] = get(field->key);
  }
  return values;
}

Problem Settings::problem(const std::string& key, const std::string& predicate) const {
  return {was_given(key) ? origins_.at(key) : Origin{source_}, key, cat(key, " ", predicate)};
}

void Settings::refuse(const std::string& key, const std::string& predicate) const {
  throw InputError(problem(key, predicate).text());
}

std::string Settings::to_yaml() const {
  std::string text;
  for (const Section& section : schema_.sections) {
    if (values_of(section.name).empty()) continue;
    text += cat(text.empty() ? "" : "\n", section.name, ":\n");
    for (const Field* field : schema_.fields_of(section.name)) {
      if (!get(field->key).is_null())
        text += cat("  ", field->name(), ": ", to_yaml_value(get(field->key)), "\n");
    }
  }
  return text;
}

std::string SettingChange::text() const {
  const auto spelt = [](const Json& value) { return value.is_null() ? "unset" : to_yaml_value(value); };
  return cat(key, ": ", spelt(before), " -> ", spelt(after));
}

std::vector<SettingChange> changes_between(const Settings& before, const Settings& after) {
  std::vector<SettingChange> changes;
  for (const Field& field : after.schema().fields) {
    const Json old_value = before.schema().find(field.key) != nullptr ? before.get(field.key) : Json();
    if (old_value != after.get(field.key))
      changes.push_back({field.key, old_value, after.get(field.key), field.fixed});
  }
  return changes;
}

}  // namespace calotype
