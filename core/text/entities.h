#pragma once

#include <string>
#include <string_view>

// HTML's character references: the numeric ones, the names of HTML 4, and &apos;. Text must be UTF-8.
namespace calotype {

/// As a browser does, or Python's html.unescape: numbers and the oldest names need no semicolon.
std::string decode_entities(std::string_view text);
/// As ftfy does: only those that end in a semicolon, but also names that were put in capitals (&EACUTE;).
std::string decode_clear_entities(std::string_view text);

/// What Windows means by U+0080 to U+009F. Any other character stays.
char32_t from_windows_1252(char32_t character);

}  // namespace calotype
