#include "core/config/values.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {
namespace {

using Kind = TypedValue::Kind;

std::string shown(const TypedValue& typed) {
  if (typed.kind == Kind::List) return cat("a list of ", typed.items.size());
  if (typed.kind == Kind::Mapping) return "a mapping";
  return typed.text.empty() ? "empty" : cat("'", printable(typed.text.substr(0, 80)), "'");
}

[[noreturn]] void refuse_value(const Field& field, const TypedValue& typed, const std::string& hint = "") {
  throw InputError(cat("must be ", field.allowed(), ", but is ", shown(typed), hint));
}

template <class Number>
std::optional<Number> parse_number(std::string_view typed) {
  std::string text(trim(typed));
  std::erase(text, '_');
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  return number_in<Number>(text);
}

Json convert_number(const Field& field, const TypedValue& typed) {
  const auto number = parse_number<double>(typed.text);
  if (!number) {
    const bool has_comma = typed.text.find(',') != std::string::npos;
    refuse_value(field, typed, has_comma ? ". Write numbers without commas, such as 0.001 or 10000" : "");
  }
  const bool too_low =
      field.minimum && (field.minimum_excluded ? *number <= *field.minimum : *number < *field.minimum);
  const bool too_high =
      field.maximum && (field.maximum_excluded ? *number >= *field.maximum : *number > *field.maximum);
  if (too_low || too_high) refuse_value(field, typed);
  if (field.type == FieldType::Number) return *number;
  if (const auto whole = parse_number<int64_t>(typed.text)) return *whole;
  if (*number != std::floor(*number) || std::abs(*number) > 0x1p53) refuse_value(field, typed);
  // In much of the world 10.000 is ten thousand.
  if (typed.text.ends_with(".000")) refuse_value(field, typed, ". Write it without the point");
  return static_cast<int64_t>(*number);  // 1e4, 500.0
}

Json convert_boolean(const Field& field, const TypedValue& typed) {
  const std::string word = lower_ascii(trim(typed.text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse_value(field, typed);
}

Json convert_choice(const Field& field, const TypedValue& typed) {
  for (const std::string& choice : field.choices) {
    if (lower_ascii(choice) == lower_ascii(trim(typed.text))) return choice;
  }
  const auto near = closest_match(typed.text, field.choices);
  refuse_value(field, typed, near ? cat(". Did you mean '", *near, "'?") : "");
}

Json convert_path(const Field& field, const TypedValue& typed, const fs::path& base) {
  if (trim(typed.text).empty() || typed.text.find('\0') != std::string::npos) refuse_value(field, typed);
  if (lower_ascii(typed.text) == field.keyword) return field.keyword;
  const fs::path path = resolve_path(typed.text, base);
  std::error_code unreadable;
  if (field.may_be_hub_name && looks_like_hub_name(typed.text) && !fs::exists(path, unreadable))
    return typed.text;
  return path.string();
}

Json convert_record(const Field& field, const TypedValue& typed, const fs::path& base) {
  if (typed.kind != Kind::Mapping) refuse_value(field, typed);
  std::vector<std::string> names(field.members.size());
  std::ranges::transform(field.members, names.begin(), &Field::key);
  Json record = Json::object();
  for (const TypedValue& item : typed.items) {
    const auto member = std::ranges::find(field.members, item.name, &Field::key);
    const std::string place = cat("has an entry (line ", item.line, ") ");
    if (member == field.members.end()) {
      const auto near = closest_match(item.name, names);
      throw InputError(cat(place, "with the unknown key '", printable(item.name), "'. ",
                           near ? cat("Did you mean '", *near, "'?") : "The keys are " + join(names, ", ")));
    }
    if (record.contains(item.name)) throw InputError(cat(place, "that sets ", item.name, " twice"));
    try {
      if (item.kind != Kind::Nothing) record[item.name] = convert_value(*member, item, base);
    } catch (const InputError& error) {
      throw InputError(cat(place, "whose ", item.name, " ", error.what()));
    }
  }
  for (const Field& member : field.members) {
    if (record.contains(member.key)) continue;
    if (member.required) throw InputError(cat("has an entry (line ", typed.line, ") without a ", member.key));
    if (!member.default_value.is_null()) record[member.key] = member.default_value;
  }
  return record;
}

Json convert_item(const Field& field, const TypedValue& typed, const fs::path& base) {
  if (field.type == FieldType::Record) return convert_record(field, typed, base);
  if (typed.kind != Kind::Scalar) refuse_value(field, typed);
  if (!field.choices.empty()) return convert_choice(field, typed);
  if (field.type == FieldType::Boolean) return convert_boolean(field, typed);
  if (field.type == FieldType::Path) return convert_path(field, typed, base);
  if (field.type == FieldType::Text) return typed.text;
  return convert_number(field, typed);
}

}  // namespace

Json convert_value(const Field& field, const TypedValue& typed, const fs::path& base) {
  if (!field.is_list) return convert_item(field, typed, base);
  const std::vector<TypedValue> items = typed.kind == Kind::List ? typed.items : std::vector{typed};
  if (field.list_length > 0 && items.size() != field.list_length) refuse_value(field, typed);
  Json list = Json::array();
  for (const TypedValue& item : items) list.push_back(convert_item(field, item, base));
  return list;
}

TypedValue typed_argument(const Field* field, const std::string& text) {
  if (text.empty() || text == "null") return {};
  if (field == nullptr || !field->is_list) return {.kind = Kind::Scalar, .text = text};
  try {
    return parse_yaml(trim(text).starts_with('[') ? text : cat("[", text, "]"));
  } catch (const YamlError& error) {
    throw InputError(cat("must be ", field->allowed(), ", but is ", error.what()));
  }
}

bool looks_like_hub_name(const std::string& text) {
  const auto is_word = [](const std::string& part) {
    return !part.empty() && std::isalnum(static_cast<unsigned char>(part[0])) != 0 &&
           std::ranges::all_of(part, [](unsigned char letter) {
             return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
           });
  };
  const std::vector<std::string> halves = split(text, '@');
  return halves.size() <= 2 && halves[0].find('/') != std::string::npos &&
         std::ranges::all_of(split(join(halves, "/"), '/'), is_word);
}

}  // namespace calotype
