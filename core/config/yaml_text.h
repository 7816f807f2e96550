#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/base/json.h"

namespace calotype {

/// A YAML value as typed. Scalars stay text until a field says what they should be.
struct TypedValue {
  enum class Kind { Nothing, Scalar, List, Mapping };

  Kind kind = Kind::Nothing;
  std::string text;               ///< of a scalar
  std::vector<TypedValue> items;  ///< of a list or a mapping; duplicates are kept
  std::string name;               ///< its key, inside a mapping
  int line = 0;                   ///< from 1; of its key, inside a mapping
};

class YamlError : public std::runtime_error {
 public:
  YamlError(const std::string& message, int at_line) : std::runtime_error(message), line(at_line) {}
  int line;
};

/// Reads one document in UTF-8 or UTF-16, with any line ending. Throws YamlError.
TypedValue parse_yaml(const std::string& text);

/// A value on one line, spelt so that YAML 1.1 and 1.2 readers both get it back: `1.0e-06`, `"no"`, `[1, 2]`.
std::string to_yaml_value(const Json& value);

}  // namespace calotype
