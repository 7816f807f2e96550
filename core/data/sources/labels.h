#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/data/sources/sample_index.h"

namespace calotype {

inline constexpr int32_t kMostClasses = 1'000'000;
inline constexpr const char* kUnlabelledClass = "unlabelled";

/// A class as a source gives it: by name, as folders do, or by number, as IDX files do.
struct Label {
  std::string name;
  std::optional<int32_t> number;

  /// From a table's cell or a shard's `cls`: a whole number is a number, and a negative one no label.
  static Label parse(const std::string& text);
  bool empty() const { return name.empty() && !number; }
  auto operator<=>(const Label&) const = default;
};

/// Collects the labels of all sources and numbers them.
class LabelBook {
 public:
  /// A provisional id for Sample::label.
  int32_t enter(const Label& label);

  /// Gives samples their final labels and the index its class names. Numbers stay as they are; names follow
  /// them, sorted as strings, unless `configured` lists them. If only some samples have a label, the rest
  /// form one more class. Throws InputError if `configured` does not fit.
  void finish(SampleIndex& index, const std::vector<std::string>& configured) const;

 private:
  std::map<Label, int32_t> ids_;
};

}  // namespace calotype
