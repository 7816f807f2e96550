#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace calotype {

/// A program's file, looked for along the PATH unless the name has a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace calotype
