#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/config/family_spec.h"

namespace calotype {

struct ConfigText {
  std::string text;
  std::filesystem::path file;          ///< named in messages; relative paths start beside it
  std::vector<std::string> overrides;  ///< "key=value"; relative paths start at the working directory
};

/// Settings, and all that is wrong with them. A key with a problem has its default.
struct ConfigReading {
  Settings settings;
  std::vector<Problem> problems;
};

/// Never throws for bad input, so an editor can show every problem beside its field. It may look at the disk.
ConfigReading read_config(const ConfigText& config, const Catalog& catalog);

/// The paths that name nothing. Apart from read_config, because a stored config stays readable without its
/// data.
std::vector<Problem> missing_paths(const Settings& settings);

/// Reads a file; throws InputError listing every problem.
Settings load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                     const Catalog& catalog);

/// Sets one key from text on a command line, which `flag` names in errors. Throws InputError.
void apply_argument(Settings& settings, const std::string& key, const std::string& text,
                    const std::string& flag);

/// Splits "key=value". Throws InputError if there is no `=`.
std::pair<std::string, std::string> split_assignment(const std::string& assignment);

}  // namespace calotype
