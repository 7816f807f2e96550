#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/hub/fetch.h"

namespace calotype {

/// Turns what the user typed for a model into a local file or folder, ready for read_weights.
///
/// A path that exists is returned as it is, made absolute. `owner/name[/sub/path][@revision]` resolves
/// through the Hugging Face cache. For a folder, its config.json and one set of weights are downloaded; for a
/// file, that file and the config.json beside it. When the hub cannot be asked, a cached copy serves.
///
/// Throws InputError (absent, gated, ambiguous, not cached in offline mode), HubUnreachable or
/// FetchCancelled.
std::filesystem::path model_files(const std::string& path_or_name, const FetchOptions& options = {});

/// For FetchOptions::on_progress: hands `say` a line for each tenth of a large file, and one for a small
/// file.
std::function<void(const FetchProgress&)> progress_in_lines(std::function<void(const std::string&)> say);

/// Options that print those lines on standard error.
FetchOptions terminal_downloads();

}  // namespace calotype
