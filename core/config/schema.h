#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/json.h"

namespace calotype {

enum class FieldType { Boolean, Integer, Number, Text, Path, Record };

/// One setting. Parsing, validation, the studio's form and the reference page all come from this.
struct Field {
  std::string key;  ///< "optimizer.learning_rate"
  FieldType type = FieldType::Text;
  bool is_list = false;
  size_t list_length = 0;  ///< 0: any
  Json default_value;      ///< null: unset
  std::string label;
  std::string help;
  std::vector<std::string> choices;
  std::optional<double> minimum;
  std::optional<double> maximum;
  bool minimum_excluded = false;
  bool maximum_excluded = false;
  bool basic = false;  ///< shown without "advanced"
  bool required = false;
  bool fixed = false;  ///< cannot change once the run has a checkpoint
  bool may_be_hub_name = false;
  std::string keyword;         ///< a word that may stand in place of a path
  std::string excludes;        ///< a key that cannot be set together with this one
  std::vector<Field> members;  ///< of a Record

  std::string section() const { return key.substr(0, key.find('.')); }
  std::string name() const { return key.substr(key.find('.') + 1); }
  /// "a number above 0", "one of fp32, bf16".
  std::string allowed() const;
};

struct Section {
  std::string name;
  std::string title;
};

struct Schema {
  std::vector<Section> sections;
  std::vector<Field> fields;  ///< in the order of their declaration

  const Field* find(const std::string& key) const;
  std::vector<const Field*> fields_of(const std::string& section) const;
};

class FieldBuilder {
 public:
  explicit FieldBuilder(Field& field) : field_(field) {}

  FieldBuilder& help(std::string text);
  FieldBuilder& label(std::string text);
  FieldBuilder& choices(std::vector<std::string> names);
  FieldBuilder& at_least(double bound);
  FieldBuilder& above(double bound);
  FieldBuilder& at_most(double bound);
  FieldBuilder& below(double bound);
  FieldBuilder& between(double low, double high) { return at_least(low).at_most(high); }
  FieldBuilder& length(size_t items);
  FieldBuilder& basic();
  FieldBuilder& required();
  FieldBuilder& fixed();
  FieldBuilder& may_be_hub_name();
  FieldBuilder& keyword(std::string word);
  FieldBuilder& excludes(std::string key);

 private:
  Field& field_;
};

/// What a section's `describe(Binder&, Section&)` talks to. That one function both declares the fields, with
/// the struct's initial values as defaults, and fills a struct from validated values. Members may be bool,
/// int64_t, double, string, path, a described struct inside a vector, or an optional or vector of the plain
/// ones.
class Binder {
 public:
  /// `values` maps the section's names to values; null only declares.
  explicit Binder(std::string section, Json values = {});

  template <class Member>
  FieldBuilder field(const std::string& name, Member& member) {
    Field& declared = add(name);
    declare(declared, member);
    if (values_.contains(name) && !values_[name].is_null()) assign(member, values_[name]);
    return FieldBuilder(declared);
  }

  const std::vector<Field>& fields() const { return fields_; }

 private:
  template <class T>
  static constexpr bool kIsRecord = std::is_aggregate_v<T>;

  Field& add(const std::string& name);

  template <class T>
  static void declare(Field& field, const T& value) {
    if constexpr (kIsRecord<T>) {
      T record;
      Binder members("");
      describe(members, record);
      field.type = FieldType::Record;
      field.members = members.fields();
    } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
      field.type = FieldType::Path;
    } else if constexpr (std::is_same_v<T, std::string>) {
      field.default_value = value.empty() ? Json() : Json(value);
    } else {
      field.type = std::is_same_v<T, bool> ? FieldType::Boolean
                   : std::is_integral_v<T> ? FieldType::Integer
                                           : FieldType::Number;
      field.default_value = value;
    }
  }
  template <class T>
  static void declare(Field& field, const std::optional<T>& /*unset*/) {
    declare(field, T{});
    field.default_value = nullptr;
  }
  template <class T>
  static void declare(Field& field, const std::vector<T>& items) {
    declare(field, T{});
    field.is_list = true;
    field.default_value = Json::array();
    if constexpr (!kIsRecord<T>) field.default_value = items;
  }

  template <class T>
  static void assign(T& member, const Json& value) {
    if constexpr (kIsRecord<T>) {
      Binder members("", value);
      describe(members, member);
    } else {
      member = value.get<T>();
    }
  }
  template <class T>
  static void assign(std::optional<T>& member, const Json& value) {
    assign(member.emplace(), value);
  }
  template <class T>
  static void assign(std::vector<T>& member, const Json& items) {
    member.clear();
    for (const Json& item : items) assign(member.emplace_back(), item);
  }

  std::string section_;
  Json values_;
  std::vector<Field> fields_;
};

/// Adds the fields of a described struct to a section.
template <class Described>
void add_fields(Schema& schema, const std::string& section) {
  Described defaults;
  Binder binder(section);
  describe(binder, defaults);
  schema.fields.insert(schema.fields.end(), binder.fields().begin(), binder.fields().end());
}

/// A described struct with `values` (name -> value) in place of its defaults.
template <class Described>
Described from_values(const Json& values) {
  Described result;
  Binder binder("", values);
  describe(binder, result);
  return result;
}

}  // namespace calotype
