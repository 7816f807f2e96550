#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/data/sources/sample_index.h"
#include "core/data/sources/scan_options.h"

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

  /// Settles which classes `only_classes` and `without_classes` keep, once every label has been entered.
  /// Throws InputError if they name an unknown class.
  void choose_classes(const ScanOptions& options);
  bool keeps(const Label& label) const { return !left_out_.contains(label); }

  /// Gives samples their final labels and the index its class names. Numbers stay as they are; names follow
  /// them, sorted as strings, unless `configured` lists them. If only some samples have a label, the rest
  /// form one more class. Throws InputError if `configured` does not fit.
  void finish(SampleIndex& index, const std::vector<std::string>& configured) const;

 private:
  struct Numbering {
    std::vector<std::string> names;  ///< none if no sample is labelled
    std::vector<int32_t> labels;     ///< by provisional id
  };

  Numbering numbering(const std::vector<std::string>& configured) const;

  std::map<Label, int32_t> ids_;
  std::set<Label> left_out_;
};

}  // namespace calotype
