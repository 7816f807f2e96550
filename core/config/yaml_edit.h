#pragma once

#include <map>
#include <string>

#include "core/config/yaml_text.h"

// Changes one "section.name" key of a config's UTF-8 text. Comments, order, line endings and a BOM stay. The
// result is read back, and an InputError is thrown if the text is not YAML or if any other key would change,
// as through an alias.
namespace calotype {

/// `value` is YAML on one line, such as to_yaml_value() gives. A missing key or section is added.
std::string with_yaml_key(const std::string& text, const std::string& key, const std::string& value);

/// A section that is left empty goes too. A missing key is not an error.
std::string without_yaml_key(const std::string& text, const std::string& key);

/// "section.name" -> what is typed there; the first, of duplicates. Throws YamlError.
std::map<std::string, TypedValue> typed_keys(const std::string& text);

/// A typed value as flow YAML on one line, with quotes only where they are needed.
std::string to_flow_yaml(const TypedValue& value);

}  // namespace calotype
