#pragma once

#include <filesystem>
#include <string>

#include "core/config/schema.h"
#include "core/config/yaml_text.h"

namespace calotype {

/// Reads a typed value as the field's type and checks its range. Relative paths start at `base`.
/// Throws InputError with the rest of a sentence that starts with the key: "must be ..., but is ...".
Json convert_value(const Field& field, const TypedValue& typed, const std::filesystem::path& base);

/// A value from a command line or a form: text is taken as it is, anything else as YAML. Throws as above.
TypedValue typed_argument(const Field* field, const std::string& text);

/// Whether text has the form `owner/name[/sub/path][@revision]` of a model on the hub.
bool looks_like_hub_name(const std::string& text);

}  // namespace calotype
