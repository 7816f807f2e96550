#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace calotype {

using Json = nlohmann::json;

/// Serialises without ever throwing: bytes that are not UTF-8 are replaced, and NaN and infinity become null.
std::string to_json_text(const Json& value, int indent = -1);

/// Parses untrusted text. Throws InputError, naming `source`, if it is not JSON or nests over 200 deep.
Json parse_json(std::string_view text, const std::string& source);

/// Throws InputError if the file is missing, unreadable or not JSON.
Json read_json_file(const std::filesystem::path& path);

}  // namespace calotype
