#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"

namespace calotype {

/// The config.json of a published model. A key that is null counts as absent, and one without a fallback is
/// required. Every refusal is an InputError that names the file and the key.
class PublishedConfig {
 public:
  /// `source` says where the values come from.
  PublishedConfig(Json values, std::string source);
  /// The config.json in a folder, or beside a file.
  static PublishedConfig beside(const fs::path& weights);

  bool has(const std::string& key) const;
  /// A whole number from `least` to `most`.
  int64_t size(const std::string& key, int64_t least, int64_t most,
               std::optional<int64_t> fallback = {}) const;
  double number(const std::string& key) const;
  /// A number above 0, up to `most`.
  double positive(const std::string& key, double most, std::optional<double> fallback = {}) const;
  /// A number from 0, below 1.
  double share(const std::string& key, double fallback) const;
  bool flag(const std::string& key, bool fallback) const;
  std::string text(const std::string& key, const std::optional<std::string>& fallback = {}) const;
  /// The first choice is the fallback.
  std::string choice(const std::string& key, const std::vector<std::string>& choices) const;

  /// The mapping under a key; empty if absent.
  PublishedConfig section(const std::string& key) const;
  /// The length of a list of at most `most`; 0 if absent.
  size_t length(const std::string& key, size_t most) const;
  /// This config with `key` set to one entry of its list. A value that is no list serves for every entry.
  PublishedConfig entry(const std::string& key, size_t index) const;

  /// "<source>: <key> must be <wanted>, but is <its value>."
  [[noreturn]] void refuse(const std::string& key, const std::string& wanted) const;

 private:
  Json values_;
  std::string source_;
};

}  // namespace calotype
