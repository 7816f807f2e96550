#include "core/config/schema.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/base/text.h"

namespace calotype {
namespace {

std::string bound_text(const Field& field, double bound) {
  return field.type == FieldType::Integer ? format_count(static_cast<int64_t>(bound)) : cat(bound);
}

std::string range_text(const Field& field) {
  if (field.minimum && field.maximum && !field.minimum_excluded && !field.maximum_excluded) {
    return cat(" from ", bound_text(field, *field.minimum), " to ", bound_text(field, *field.maximum));
  }
  std::vector<std::string> bounds;
  if (field.minimum) {
    bounds.push_back((field.minimum_excluded ? "above " : "of at least ") +
                     bound_text(field, *field.minimum));
  }
  if (field.maximum) {
    bounds.push_back((field.maximum_excluded ? "below " : "at most ") + bound_text(field, *field.maximum));
  }
  return bounds.empty() ? "" : " " + join(bounds, " and ");
}

std::string item_text(const Field& field) {
  if (field.choices.size() == 1) return field.choices[0];
  if (!field.choices.empty()) return "one of " + join(field.choices, ", ");
  switch (field.type) {
    case FieldType::Boolean:
      return "true or false";
    case FieldType::Integer:
      return "a whole number" + range_text(field);
    case FieldType::Number:
      return "a number" + range_text(field);
    case FieldType::Path:
      return cat(field.keyword.empty() ? "" : field.keyword + ", ",
                 field.may_be_hub_name ? "a path or a hub name" : "a path");
    case FieldType::Record: {
      std::vector<std::string> names(field.members.size());
      std::ranges::transform(field.members, names.begin(), &Field::key);
      return cat("a mapping of ", join(names, ", "));
    }
    case FieldType::Text:
      break;
  }
  return "text";
}

}  // namespace

std::string Field::allowed() const {
  if (!is_list) return item_text(*this);
  return cat("a list", list_length > 0 ? cat(" of ", list_length) : "", ", each ", item_text(*this));
}

const Field* Schema::find(const std::string& key) const {
  const auto found = std::ranges::find(fields, key, &Field::key);
  return found == fields.end() ? nullptr : &*found;
}

std::vector<const Field*> Schema::fields_of(const std::string& section) const {
  std::vector<const Field*> result;
  for (const Field& field : fields) {
    if (field.section() == section) result.push_back(&field);
  }
  return result;
}

FieldBuilder& FieldBuilder::help(std::string text) {
  field_.help = std::move(text);
  return *this;
}

FieldBuilder& FieldBuilder::label(std::string text) {
  field_.label = std::move(text);
  return *this;
}

FieldBuilder& FieldBuilder::choices(std::vector<std::string> names) {
  field_.choices = std::move(names);
  return *this;
}

FieldBuilder& FieldBuilder::at_least(double bound) {
  field_.minimum = bound;
  return *this;
}

FieldBuilder& FieldBuilder::above(double bound) {
  field_.minimum_excluded = true;
  return at_least(bound);
}

FieldBuilder& FieldBuilder::at_most(double bound) {
  field_.maximum = bound;
  return *this;
}

FieldBuilder& FieldBuilder::below(double bound) {
  field_.maximum_excluded = true;
  return at_most(bound);
}

FieldBuilder& FieldBuilder::length(size_t items) {
  field_.list_length = items;
  return *this;
}

FieldBuilder& FieldBuilder::basic() {
  field_.basic = true;
  return *this;
}

FieldBuilder& FieldBuilder::required() {
  field_.required = true;
  return basic();
}

FieldBuilder& FieldBuilder::fixed() {
  field_.fixed = true;
  return *this;
}

FieldBuilder& FieldBuilder::may_be_hub_name() {
  field_.may_be_hub_name = true;
  return *this;
}

FieldBuilder& FieldBuilder::keyword(std::string word) {
  field_.keyword = std::move(word);
  return *this;
}

FieldBuilder& FieldBuilder::excludes(std::string key) {
  field_.excludes = std::move(key);
  return *this;
}

Binder::Binder(std::string section, Json values) : section_(std::move(section)), values_(std::move(values)) {}

Field& Binder::add(const std::string& name) {
  Field& field = fields_.emplace_back();
  field.key = section_.empty() ? name : cat(section_, ".", name);
  field.label = name;
  std::ranges::replace(field.label, '_', ' ');
  field.label[0] = static_cast<char>(std::toupper(field.label[0]));
  return field;
}

}  // namespace calotype
