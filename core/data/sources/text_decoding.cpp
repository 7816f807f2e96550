#include "core/data/sources/text_decoding.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/text.h"
#include "core/data/sources/text_encoding.h"
#include "core/media/media_file.h"

namespace calotype {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Unset if an encoding is unknown, the bytes are not in the first, or the second lacks a character.
std::optional<std::string> convert_text(std::string_view bytes, const std::string& from,
                                        const std::string& to) {
  iconv_t converter = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(4 * bytes.size() + 4, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv(converter, nullptr, nullptr, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

std::optional<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding) {
  return convert_text(bytes, encoding, "UTF-8");
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool is_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t character = 0;
  for (utf8proc_ssize_t at = 0, step = 0; at < std::ssize(text); at += step) {
    step = utf8proc_iterate(bytes + at, std::ssize(text) - at, &character);
    if (step <= 0) return false;
  }
  return true;
}

/// By the byte order mark, or else by where the zeros fall: ASCII in UTF-16 has one in every other byte.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  const size_t looked_at = std::min<size_t>(bytes.size(), 4096);
  std::array<size_t, 2> zeros{};
  for (size_t at = 0; at < looked_at; ++at) zeros[at % 2] += bytes[at] == 0 ? 1 : 0;
  const size_t fewer = std::min(zeros[0], zeros[1]);
  const size_t more = std::max(zeros[0], zeros[1]);
  if (bytes.size() % 2 != 0 || more < 2 || more <= 4 * fewer) return nullptr;
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

void unify_line_endings(std::string& text) {
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

/// Text copied from web pages has no-break spaces, which tokenizers take for another word.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool no_break = text[at] == '\xc2' && text.substr(at + 1).starts_with('\xa0');
    plain += no_break ? ' ' : text[at];
    at += no_break ? 1 : 0;
  }
  return plain;
}

/// Bytes that are not UTF-8 come back as they are.
std::string map_unicode(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  return length < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(mapped), length);
}

}  // namespace

bool is_known_encoding(const std::string& name) {
  return convert_to_utf8("", name).has_value();
}

DecodedText decode_text(std::string_view bytes, const std::string& legacy_encoding) {
  DecodedText result;
  std::optional<std::string> text;
  if (const char* wide = wide_encoding(bytes)) {
    text = convert_to_utf8(bytes, wide);
    if (!text) throw UnusableFile(cat("its ", wide, " text is cut short or damaged"));
  } else if (is_utf8(bytes)) {
    text = bytes;
  } else {
    if (bytes.starts_with(kByteOrderMark)) throw UnusableFile("its UTF-8 text is cut short or damaged");
    text = convert_to_utf8(bytes, legacy_encoding);
    if (!text)
      throw UnusableFile(cat("it is neither Unicode nor ", legacy_encoding, "; set data.text_encoding"));
    result.used_legacy = true;
  }
  result.text = std::move(*text);
  while (result.text.starts_with(kByteOrderMark)) result.text.erase(0, kByteOrderMark.size());
  // Fixed-width exports pad with zeros, and DOS ends with Ctrl+Z. Other control codes beside zeros mean
  // binary.
  const bool had_zeros = std::erase(result.text, '\0') > 0;
  if (result.text.ends_with('\x1a')) result.text.pop_back();
  const auto is_control = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); };
  if (had_zeros && std::ranges::any_of(result.text, is_control)) throw UnusableFile("it is not text");
  if (result.text.starts_with("{\\rtf")) throw UnusableFile("it is rich text (RTF); save it as plain text");
  unify_line_endings(result.text);
  return result;
}

std::string encode_text_like(std::string_view original, std::string text,
                             const std::string& legacy_encoding) {
  const char* wide = wide_encoding(original);
  const std::string encoding = wide != nullptr ? wide : is_utf8(original) ? "UTF-8" : legacy_encoding;
  const std::string before = convert_to_utf8(original, encoding).value_or("");
  const char* line_end = before.find("\r\n") != std::string::npos ? "\r\n"
                         : before.find('\r') != std::string::npos ? "\r"
                                                                  : "\n";
  unify_line_endings(text);
  if ((before.ends_with('\n') || before.ends_with('\r')) && !text.ends_with('\n')) text += '\n';
  const std::string_view mark = before.starts_with(kByteOrderMark) ? kByteOrderMark : "";
  const auto bytes = convert_text(cat(mark, join(split(text, '\n'), line_end)), "UTF-8", encoding);
  if (!bytes) throw UnusableFile(cat("it is in ", encoding, ", which lacks some of these characters"));
  if (decode_text(*bytes, legacy_encoding).text != text)
    throw UnusableFile(cat("in its encoding, ", encoding, ", this text would be read as another"));
  return *bytes;
}

Caption tidy_caption(std::string_view text, CaptionLines lines) {
  std::vector<std::string> kept;
  for (const std::string& line : split(with_plain_spaces(text), '\n')) {
    if (!trim(line).empty()) kept.emplace_back(trim(line));
  }
  const bool several = kept.size() > 1;
  if (several && lines == CaptionLines::First) kept.resize(1);
  std::string caption = join(kept, lines == CaptionLines::Random ? "\n" : " ");
  std::erase(caption, '\0');
  return {is_ascii(caption) ? caption : map_unicode(caption, 0), several};
}

std::string fold_name(std::string_view name) {
  return is_ascii(name) ? lower_ascii(name) : map_unicode(name, UTF8PROC_CASEFOLD);
}

}  // namespace calotype
