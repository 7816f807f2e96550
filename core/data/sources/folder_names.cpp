#include "core/data/sources/folder_names.h"

#include <charconv>
#include <map>

#include "core/base/text.h"

namespace calotype {

std::optional<Split> split_named(const std::string& folder) {
  static const std::map<std::string, Split> kSplits = {
      {"train", Split::Train},      {"training", Split::Train}, {"validation", Split::Validation},
      {"valid", Split::Validation}, {"val", Split::Validation}, {"dev", Split::Validation},
      {"test", Split::Test},        {"testing", Split::Test},   {"eval", Split::Test},
      {"evaluation", Split::Test}};
  const auto found = kSplits.find(lower_ascii(folder));
  return found == kSplits.end() ? std::nullopt : std::optional(found->second);
}

std::optional<RepeatFolder> repeats_named(const std::string& folder) {
  const size_t digits = folder.find_first_not_of("0123456789.");
  if (digits == 0 || digits == std::string::npos || folder[digits] != '_') return std::nullopt;
  if (digits > 1 && folder[0] == '0' && folder[1] != '.') return std::nullopt;
  RepeatFolder result = {.text = folder.substr(digits + 1)};
  const char* end = folder.data() + digits;
  if (std::from_chars(folder.data(), end, result.repeats).ptr != end) return std::nullopt;
  return result.repeats <= kMostFolderRepeats ? std::optional(result) : std::nullopt;
}

}  // namespace calotype
