#pragma once

#include <functional>
#include <string>

#include "core/remote/hosts.h"

namespace calotype {

/// The source tree that these programs were built from.
fs::path own_source_folder();

/// Copies the sources to `source` in the host's folder, and builds them there without the studio. What an
/// earlier installation built is reused. `print` gets each line of the build's output.
void install_on(const Host& host, const fs::path& sources,
                const std::function<void(const std::string& line)>& print);

}  // namespace calotype
