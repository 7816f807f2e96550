#include "core/text/unicode.h"

#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "core/base/error.h"
#include "core/text/pattern.h"

namespace calotype::unicode {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Python's definition, which adds U+001C to U+001F to Unicode's.
bool is_python_space(char32_t character) {
  const utf8proc_property_t& about = *utf8proc_get_property(static_cast<utf8proc_int32_t>(character));
  return about.category == UTF8PROC_CATEGORY_ZS || about.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         about.bidi_class == UTF8PROC_BIDI_CLASS_B || about.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (const size_t size = first_character_size(text)) text.remove_prefix(size);
  return text.empty();
}

void require_utf8(std::string_view prompt) {
  if (!is_utf8(prompt)) throw InputError("A prompt is not valid UTF-8. Convert it to that encoding.");
}

size_t first_character_size(std::string_view text) {
  utf8proc_int32_t character = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(bytes_of(text), std::ssize(text), &character);
  return size > 0 ? size : 0;
}

char32_t first_character(std::string_view text) {
  utf8proc_int32_t character = 0;
  utf8proc_iterate(bytes_of(text), std::ssize(text), &character);
  return character;
}

size_t first_cluster_size(std::string_view text) {
  utf8proc_int32_t state = 0;
  size_t last = 0;
  size_t end = first_character_size(text);
  const auto character_at = [&](size_t at) {
    return static_cast<utf8proc_int32_t>(first_character(text.substr(at)));
  };
  while (const size_t size = first_character_size(text.substr(end))) {
    if (utf8proc_grapheme_break_stateful(character_at(last), character_at(end), &state)) break;
    last = end;
    end += size;
  }
  return end;
}

std::string to_utf8(char32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
  return {bytes.begin(), bytes.begin() + size};
}

char32_t capital_of(char32_t character) {
  return utf8proc_toupper(static_cast<utf8proc_int32_t>(character));
}

std::string lower_case(std::string_view text) {
  // Two letters do not simply map to one other: a sigma that ends a word, and the I with a dot.
  static const Pattern final_sigma(
      R"((?!\p{Case_Ignorable})\p{Cased}\p{Case_Ignorable}*+\K\x{3a3}(?!\p{Case_Ignorable}*+\p{Cased}))",
      Pattern::Syntax::Regex, "The change to lower case");
  require_utf8(text);
  const std::string marked = final_sigma.replaced(text, "\u03C2");
  std::string result;
  for (std::string_view rest = marked; !rest.empty(); rest.remove_prefix(first_character_size(rest))) {
    const char32_t letter = first_character(rest);
    result +=
        letter == U'\u0130' ? "i\u0307" : to_utf8(utf8proc_tolower(static_cast<utf8proc_int32_t>(letter)));
  }
  return result;
}

std::string stripped(std::string_view text) {
  require_utf8(text);
  while (!text.empty() && is_python_space(first_character(text)))
    text.remove_prefix(first_character_size(text));
  size_t kept = 0;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    at += first_character_size(rest);
    if (!is_python_space(first_character(rest))) kept = at;
  }
  return std::string(text.substr(0, kept));
}

std::string normalized(std::string_view text, Form form) {
  int options = UTF8PROC_STABLE;
  options |= form == Form::Nfc || form == Form::Nfkc ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE;
  if (form == Form::Nfkc || form == Form::Nfkd) options |= UTF8PROC_COMPAT;
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(bytes_of(text), std::ssize(text), &mapped, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  if (size < 0) throw std::runtime_error(utf8proc_errmsg(size));
  return {mapped, mapped + size};
}

}  // namespace calotype::unicode
