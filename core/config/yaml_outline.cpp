#include "core/config/yaml_outline.h"

#include <algorithm>

namespace calotype {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

}  // namespace

const YamlOutline::Entry* YamlOutline::Mapping::find(const std::string& name) const {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

size_t YamlOutline::line_start(size_t at) const {
  const size_t start = text_.substr(0, at).find_last_of("\r\n") + 1;
  return start == 0 && text_.starts_with(kByteOrderMark) ? kByteOrderMark.size() : start;
}

size_t YamlOutline::line_end(size_t at) const {
  return std::min(text_.find_first_of("\r\n", at), text_.size());
}

size_t YamlOutline::next_line(size_t at) const {
  const size_t end = line_end(at);
  return std::min(end + (text_.substr(end).starts_with("\r\n") ? 2 : 1), text_.size());
}

bool YamlOutline::is_blank(size_t at) const {
  return is_one_of(byte(at), " \t\r\n");
}

bool YamlOutline::is_document_marker(size_t at) const {
  const std::string_view word = text_.substr(at, 3);
  return (word == "---" || word == "...") && is_blank(at + 3) && column(at) == 0;
}

size_t YamlOutline::skip_blanks(size_t at) {
  while (at < text_.size() && (is_blank(at) || byte(at) == '#')) {
    if (byte(at) == '#') comments_.insert(at);
    at = byte(at) == '#' ? line_end(at) : at + 1;
  }
  return std::min(at, text_.size());
}

size_t YamlOutline::quoted_end(size_t at) const {
  const char quote = byte(at);
  for (++at; at < text_.size(); ++at) {
    const bool is_escape = quote == '"' ? byte(at) == '\\' : text_.substr(at, 2) == "''";
    if (is_escape) {
      ++at;
    } else if (byte(at) == quote) {
      return at + 1;
    }
  }
  return text_.size();
}

size_t YamlOutline::plain_end(size_t at, bool in_flow) const {
  size_t end = at + 1;
  for (size_t next = end; !is_one_of(byte(next), "\r\n"); ++next) {
    const bool starts_comment = byte(next) == '#' && is_blank(next - 1);
    const bool ends_item = in_flow && is_one_of(byte(next), ",[]{}");
    const bool ends_key =
        byte(next) == ':' && (is_blank(next + 1) || (in_flow && is_one_of(byte(next + 1), ",}")));
    if (starts_comment || ends_item || ends_key) break;
    if (!is_blank(next)) end = next + 1;
  }
  return end;
}

/// `|` or `>`, and the lines indented below it, in which `#` is text.
size_t YamlOutline::block_text_end(size_t at) {
  const size_t indent = column(text_.find_first_not_of(' ', line_start(at)));
  size_t end = plain_end(at, false);
  if (const size_t comment = text_.find('#', end); comment < line_end(at)) comments_.insert(comment);
  for (size_t line = next_line(at); line < text_.size(); line = next_line(line)) {
    const size_t first = text_.find_first_not_of(' ', line);
    if (first >= line_end(line)) continue;
    if (first - line <= indent) break;
    end = line_end(line);
  }
  return end;
}

size_t YamlOutline::token_end(size_t at, bool in_flow) {
  const char first = byte(at);
  if (is_one_of(first, "\"'")) return quoted_end(at);
  if (is_one_of(first, "[{")) {
    at = skip_blanks(at + 1);
    while (at < text_.size() && !is_one_of(byte(at), "]}")) at = skip_blanks(token_end(at, true));
    return std::min(at + 1, text_.size());
  }
  if (is_one_of(first, "&!")) return std::min(text_.find_first_of(" \t\r\n", at), text_.size());
  if (is_indicator(at, '-') || is_indicator(at, ':') || (in_flow && is_one_of(first, ",:"))) return at + 1;
  return !in_flow && is_one_of(first, "|>") ? block_text_end(at) : plain_end(at, in_flow);
}

YamlOutline::Entry YamlOutline::entry_at(size_t at, bool in_flow) {
  const size_t key_end = token_end(at, in_flow);
  const size_t quotes = is_one_of(byte(at), "\"'") ? 1 : 0;
  const size_t colon = skip_blanks(key_end);
  const size_t after = byte(colon) == ':' ? colon + 1 : key_end;
  Entry entry{std::string(text_.substr(at + quotes, key_end - at - 2 * quotes)), at, after, after, after};

  const size_t indent = column(at);
  const auto belongs = [&](size_t next) {
    if (in_flow) return !is_one_of(byte(next), ",}");
    // A list may stand at the indentation of its key.
    return column(next) > indent || (column(next) == indent && is_indicator(next, '-'));
  };
  for (size_t next = skip_blanks(after); next < text_.size() && belongs(next);
       next = skip_blanks(entry.end)) {
    if (entry.end == after) entry.value_start = next;
    entry.end = token_end(next, in_flow);
  }
  return entry;
}

YamlOutline::Mapping YamlOutline::mapping_at(size_t at) {
  Mapping mapping{.is_flow = byte(at) == '{', .start = at};
  const auto continues = [&](size_t next) {
    if (mapping.is_flow) return byte(next) != '}';
    return column(next) == column(mapping.start) && !is_document_marker(next);
  };
  if (mapping.is_flow) at = skip_blanks(at + 1);
  while (at < text_.size() && continues(at)) {
    at = skip_blanks(mapping.entries.emplace_back(entry_at(at, mapping.is_flow)).end);
    if (mapping.is_flow && byte(at) == ',') at = skip_blanks(at + 1);
  }
  mapping.stop = at;
  return mapping;
}

YamlOutline::Mapping YamlOutline::root() {
  size_t at = skip_blanks(line_start(0));
  while (byte(at) == '%') at = skip_blanks(line_end(at));
  if (is_document_marker(at) && byte(at) == '-') at = skip_blanks(at + 3);
  return mapping_at(at);
}

std::optional<YamlOutline::Mapping> YamlOutline::members(const Entry& section) {
  size_t at = section.value_start;
  while (at < section.end && is_one_of(byte(at), "&!")) at = skip_blanks(token_end(at, false));
  if (at >= section.end) return std::nullopt;
  if (byte(at) != '{' && byte(skip_blanks(token_end(at, false))) != ':') return std::nullopt;
  return mapping_at(at);
}

std::vector<std::string> YamlOutline::comments(size_t from, size_t to) const {
  std::vector<std::string> found;
  for (auto at = comments_.lower_bound(from); at != comments_.end() && *at < to; ++at) {
    found.emplace_back(text_.substr(*at, line_end(*at) - *at));
  }
  return found;
}

}  // namespace calotype
