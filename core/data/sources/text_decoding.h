#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace calotype {

inline constexpr uint64_t kLongestCaption = 1'000'000;  // bytes

struct DecodedText {
  std::string text;          ///< UTF-8, with \n between lines
  bool used_legacy = false;  ///< it was not Unicode
};

/// Whether iconv knows this name.
bool is_known_encoding(const std::string& name);

/// Reads UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and anything else as `legacy_encoding`.
/// Throws UnusableFile if the bytes are not text.
DecodedText decode_text(std::string_view bytes, const std::string& legacy_encoding);

/// What a caption of several lines means.
enum class CaptionLines {
  First,   ///< the first line is the caption
  Join,    ///< the lines are one caption
  Random,  ///< each line is an alternative
};

struct Caption {
  std::string text;  ///< trimmed and composed (NFC); alternatives are separated by \n
  bool had_several_lines = false;
};

/// Blank lines do not count.
Caption tidy_caption(std::string_view text, CaptionLines lines);

/// Equal for names that Windows or macOS would take for the same: it ignores case and composition.
std::string fold_name(std::string_view name);

}  // namespace calotype
