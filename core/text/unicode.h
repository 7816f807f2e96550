#pragma once

#include <string>
#include <string_view>

namespace calotype::unicode {

bool is_utf8(std::string_view text);
/// Throws InputError about a prompt unless it is.
void require_utf8(std::string_view prompt);
/// The bytes of the first character of `text`, or 0 if they are not UTF-8.
size_t first_character_size(std::string_view text);
/// `text` must start with one.
char32_t first_character(std::string_view text);
/// The bytes of what a reader takes for one character, such as a letter with its accents. 0 as above.
size_t first_cluster_size(std::string_view text);
std::string to_utf8(char32_t character);

/// The character itself, if it has no capital.
char32_t capital_of(char32_t character);
/// As Python's str.lower and str.strip. Both throw InputError if the text is not UTF-8.
std::string lower_case(std::string_view text);
std::string stripped(std::string_view text);

enum class Form { Nfc, Nfd, Nfkc, Nfkd };

/// `text` must be UTF-8.
std::string normalized(std::string_view text, Form form);

}  // namespace calotype::unicode
