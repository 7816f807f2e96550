#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/config/schema.h"

namespace calotype {

/// Where a value was given: a file and its line, or "--set" and no line.
struct Origin {
  std::string source;
  int line = 0;
};

struct Problem {
  Origin origin;
  std::string key;      ///< empty for a problem of the whole file
  std::string message;  ///< a sentence that names the key

  /// "config.yaml:14: optimizer.learning_rate must be a number above 0, but is '-0.001'"
  std::string text() const;
};

/// Throws one InputError that lists the problems, if there are any.
void throw_problems(const std::vector<Problem>& problems);

/// A valid value for every field of a schema, each with its origin.
class Settings {
 public:
  Settings() = default;
  /// All defaults. `source` is blamed for problems with a key that nobody set.
  Settings(Schema schema, std::string source);

  const Schema& schema() const { return schema_; }
  /// Null if the key is unset and has no default.
  const Json& get(const std::string& key) const { return values_.at(key); }
  bool was_given(const std::string& key) const { return origins_.contains(key); }
  void give(const std::string& key, Json value, Origin origin);
  /// Replaces a default or an `auto` with what it comes to, keeping the origin.
  void resolve(const std::string& key, Json value);
  /// Changes a field's default, as a family or a preset does.
  void set_default(const std::string& key, const Json& value);
  /// Forgets a given value.
  void reset(const std::string& key);

  /// name -> value for the keys of one section that have a value.
  Json values_of(const std::string& section) const;
  template <class Described>
  Described section(const std::string& name) const {
    return from_values<Described>(values_of(name));
  }

  /// `predicate` continues a sentence that starts with the key.
  Problem problem(const std::string& key, const std::string& predicate) const;
  [[noreturn]] void refuse(const std::string& key, const std::string& predicate) const;

  /// Every value, as a config file that reads back to the same settings.
  std::string to_yaml() const;

 private:
  Schema schema_;
  std::string source_;
  std::map<std::string, Json> values_;
  std::map<std::string, Origin> origins_;
};

struct SettingChange {
  std::string key;
  Json before;
  Json after;
  bool fixed = false;  ///< the field cannot change within a run

  std::string text() const;  ///< "train.steps: 500 -> 800"
};

std::vector<SettingChange> changes_between(const Settings& before, const Settings& after);

}  // namespace calotype
