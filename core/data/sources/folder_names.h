#pragma once

#include <optional>
#include <string>

// What the names of a dataset's folders say.
namespace calotype {

enum class Split { Train, Validation, Test };

/// Hugging Face's names: train, val, test and their variants, in any case.
std::optional<Split> split_named(const std::string& folder);

struct RepeatFolder {
  double repeats = 1;
  std::string text;
};

inline constexpr double kMostFolderRepeats = 1000;

/// kohya's `10_red_fox`, or `0.5_fox`. Numbers with leading zeros (`007_beagle`) or over kMostFolderRepeats
/// (`2024_holiday`) are taken for part of a name.
std::optional<RepeatFolder> repeats_named(const std::string& folder);

}  // namespace calotype
