#pragma once

#include <string>
#include <string_view>

namespace calotype::unicode {

bool is_utf8(std::string_view text);
/// The bytes of the first character of `text`, or 0 if they are not UTF-8.
size_t first_character_size(std::string_view text);
std::string to_utf8(char32_t character);

enum class Form { Nfc, Nfd, Nfkc, Nfkd };

/// `text` must be UTF-8.
std::string normalized(std::string_view text, Form form);

}  // namespace calotype::unicode
