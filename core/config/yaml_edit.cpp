#include "core/config/yaml_edit.h"

#include <algorithm>
#include <optional>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/yaml_outline.h"

namespace calotype {
namespace {

class KeyEditor {
 public:
  KeyEditor(const std::string& text, const std::string& key)
      : text_(text),
        key_(key),
        section_(key.substr(0, key.find('.'))),
        name_(key.substr(key.find('.') + 1)),
        outline_(text),
        root_(outline_.root()) {
    const size_t end = outline_.line_end(0);
    line_break_ = end == text.size() ? "\n" : text.substr(end, outline_.next_line(0) - end);
  }

  std::string set(const std::string& value) {
    if (const Entry* dotted = root_.find(key_)) return replace(*dotted, value);
    const std::string pair = cat(name_, ": ", value);
    const Entry* section = root_.find(section_);
    if (section == nullptr) return add_section(pair);
    if (const auto members = outline_.members(*section)) {
      const Entry* entry = members->find(name_);
      return entry != nullptr ? replace(*entry, value) : append(*members, pair);
    }
    if (root_.is_flow) return replace(*section, cat("{", pair, "}"));
    // An empty section, or one that says `null`.
    const std::string rest = slice(section->end, outline_.line_end(section->end));
    return splice(section->value_start, outline_.line_end(section->end),
                  cat(rest, new_line(outline_.column(section->start) + indent_step()), pair));
  }

  std::string remove() {
    if (const Entry* dotted = root_.find(key_)) return erase(root_, *dotted);
    const Entry* section = root_.find(section_);
    const auto members = section != nullptr ? outline_.members(*section) : std::nullopt;
    const Entry* entry = members ? members->find(name_) : nullptr;
    if (entry == nullptr) return text_;
    return members->entries.size() == 1 ? erase(root_, *section) : erase(*members, *entry);
  }

 private:
  using Entry = YamlOutline::Entry;
  using Mapping = YamlOutline::Mapping;

  std::string slice(size_t from, size_t to) const { return text_.substr(from, to - from); }
  std::string splice(size_t from, size_t to, const std::string& middle) const {
    return text_.substr(0, from) + middle + text_.substr(to);
  }
  std::string new_line(size_t indent) const { return line_break_ + std::string(indent, ' '); }
  bool is_empty_line(size_t at) const {
    return trim(slice(outline_.line_start(at), outline_.line_end(at))).empty();
  }

  size_t indent_step() {
    for (const Entry& section : root_.entries) {
      const auto members = outline_.members(section);
      if (members && !members->is_flow)
        return outline_.column(members->start) - outline_.column(section.start);
    }
    return 2;
  }

  /// The comments in [from, to), each on a line of its own, to be put at `from`.
  std::string rescued_comments(size_t from, size_t to) const {
    std::string lines;
    for (const std::string& comment : outline_.comments(from, to)) {
      lines += comment + new_line(outline_.column(from));
    }
    const bool needs_space = !lines.empty() && outline_.column(from) > 0 && text_[from - 1] != ' ';
    return needs_space ? " " + lines : lines;
  }

  std::string replace(const Entry& entry, const std::string& value) const {
    const bool is_beside_key =
        entry.value_start > entry.after_colon && entry.value_start < outline_.line_end(entry.start);
    const std::string head =
        is_beside_key ? slice(entry.start, entry.value_start) : slice(entry.start, entry.after_colon) + " ";
    return splice(entry.start, entry.end, rescued_comments(entry.start, entry.end) + head + value);
  }

  std::string append(const Mapping& mapping, const std::string& pair) const {
    if (mapping.entries.empty()) return splice(mapping.start + 1, mapping.start + 1, pair);
    const size_t last = mapping.entries.back().end;
    if (mapping.is_flow) return splice(last, last, (text_[last - 1] == ':' ? " , " : ", ") + pair);
    const size_t end = outline_.line_end(last);
    return splice(end, end, new_line(outline_.column(mapping.start)) + pair);
  }

  std::string add_section(const std::string& pair) {
    if (root_.is_flow) return append(root_, cat(section_, ": {", pair, "}"));
    const size_t at = root_.stop;
    const size_t indent = root_.entries.empty() ? 0 : outline_.column(root_.start);
    std::string lead = outline_.column(at) > 0 ? line_break_ : "";
    if (text_.find(line_break_ + line_break_) != std::string::npos &&
        !text_.ends_with(line_break_ + line_break_)) {
      lead += line_break_;  // this user parts sections with an empty line
    }
    return splice(at, at,
                  cat(lead, std::string(indent, ' '), section_, ":", new_line(indent + indent_step()), pair,
                      line_break_));
  }

  std::string erase(const Mapping& mapping, const Entry& entry) {
    return mapping.is_flow ? erase_item(mapping, entry) : erase_lines(entry);
  }

  std::string erase_item(const Mapping& mapping, const Entry& entry) {
    size_t from = entry.start;
    size_t to = entry.end;
    if (const size_t comma = outline_.skip_blanks(to); text_[comma] == ',') {
      to = text_.find_first_not_of(' ', comma + 1);
    } else if (mapping.entries.size() > 1) {
      from = mapping.entries[mapping.entries.size() - 2].end;
    }
    const std::string comments = rescued_comments(from, to);
    return splice(from, to, comments.empty() && text_[to] == '#' && text_[from - 1] != ' ' ? " " : comments);
  }

  std::string erase_lines(const Entry& entry) const {
    size_t from = outline_.line_start(entry.start);
    const size_t to = outline_.next_line(entry.end);
    std::string comments;
    for (const std::string& comment : outline_.comments(from, to)) {
      comments += cat(std::string(outline_.column(entry.start), ' '), comment, line_break_);
    }
    // The empty line above goes too, rather than be doubled or end the file.
    if (comments.empty() && from > outline_.line_start(0) && is_empty_line(to)) {
      const size_t above = outline_.line_start(from - line_break_.size());
      if (is_empty_line(above)) from = above;
    }
    return splice(from, to, comments);
  }

  const std::string& text_;
  std::string key_;
  std::string section_;
  std::string name_;
  YamlOutline outline_;
  Mapping root_;
  std::string line_break_;
};

std::map<std::string, std::string> spelt_keys(const std::string& text) {
  std::map<std::string, std::string> keys;
  for (const auto& [key, value] : typed_keys(text)) keys[key] = to_flow_yaml(value);
  return keys;
}

/// Sets the key, or with no value removes it, and proves that nothing else has changed.
std::string edit_key(const std::string& text, const std::string& key,
                     const std::optional<std::string>& value) {
  std::map<std::string, std::string> expected;
  try {
    expected = spelt_keys(text);
  } catch (const YamlError& error) {
    throw InputError(cat(key, " cannot be changed until line ", error.line, " is corrected: ", error.what()));
  }
  try {
    expected.erase(key);
    if (value) expected[key] = to_flow_yaml(parse_yaml(*value));
  } catch (const YamlError&) {
    throw InputError(cat(key, " is not complete. Close its brackets and quotes"));
  }
  try {
    KeyEditor editor(text, key);
    std::string edited = value ? editor.set(*value) : editor.remove();
    if (spelt_keys(edited) == expected) return edited;
  } catch (const YamlError&) {  // NOLINT(bugprone-empty-catch): refused below, like any other wrong result
  }
  throw InputError(cat(key, " cannot be changed without touching other keys. Edit it in the YAML text"));
}

/// Whether text means the same without quotes, inside brackets too.
bool is_plain_in_flow(const std::string& text) {
  if (text.empty() || text != trim(text) || text != printable(text)) return false;
  if (text == "~" || text == "-" || text.starts_with("- ") || text.starts_with("---") ||
      text.starts_with("..."))
    return false;
  return lower_ascii(text) != "null" && text.find_first_of(",[]{}:#?") == std::string::npos &&
         text.find_first_of("&*!|>'\"%@`") != 0;
}

}  // namespace

std::string with_yaml_key(const std::string& text, const std::string& key, const std::string& value) {
  return edit_key(text, key, value);
}

std::string without_yaml_key(const std::string& text, const std::string& key) {
  return edit_key(text, key, std::nullopt);
}

std::map<std::string, TypedValue> typed_keys(const std::string& text) {
  const TypedValue document = parse_yaml(text);
  if (document.kind != TypedValue::Kind::Mapping && document.kind != TypedValue::Kind::Nothing) {
    throw YamlError("a config must be made of sections", document.line);
  }
  std::map<std::string, TypedValue> keys;
  for (const TypedValue& section : document.items) {
    if (section.kind == TypedValue::Kind::Mapping) {
      for (const TypedValue& item : section.items) keys.emplace(cat(section.name, ".", item.name), item);
    } else if (section.kind != TypedValue::Kind::Nothing || section.name.find('.') != std::string::npos) {
      keys.emplace(section.name, section);
    }
  }
  return keys;
}

std::string to_flow_yaml(const TypedValue& value) {
  const auto scalar = [](const std::string& text) {
    return is_plain_in_flow(text) ? text : to_yaml_value(text);
  };
  if (value.kind == TypedValue::Kind::Nothing) return "null";
  if (value.kind == TypedValue::Kind::Scalar) return scalar(value.text);
  const bool is_list = value.kind == TypedValue::Kind::List;
  std::vector<std::string> items(value.items.size());
  std::ranges::transform(value.items, items.begin(), [&](const TypedValue& item) {
    return (is_list ? "" : scalar(item.name) + ": ") + to_flow_yaml(item);
  });
  return cat(is_list ? "[" : "{", join(items, ", "), is_list ? "]" : "}");
}

}  // namespace calotype
