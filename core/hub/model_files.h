#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/hub/fetch.h"

namespace calotype {

/// Marks a diffusers pipeline: a folder of components.
inline constexpr const char* kPipelineIndex = "model_index.json";

/// Turns what the user typed for a model into a local file or folder, ready for read_weights.
///
/// A path that exists is returned as it is, made absolute. `owner/name[/sub/path][@revision]` resolves
/// through the Hugging Face cache. For a folder, its config.json and one set of weights are downloaded; for a
/// file, that file and the config.json beside it; for a pipeline, the same for each component. When the hub
/// cannot be asked, a cached copy serves.
///
/// Throws InputError (absent, gated, ambiguous, not cached in offline mode), HubUnreachable or
/// FetchCancelled.
std::filesystem::path model_files(const std::string& path_or_name, const FetchOptions& options = {});

/// What names a model on other machines too: for one in the hub's cache its name and commit, and else its
/// path.
std::string portable_name(const std::filesystem::path& model);

/// For FetchOptions::on_progress: hands `say` a line for each tenth of a large file, and one for a small
/// file.
std::function<void(const FetchProgress&)> progress_in_lines(std::function<void(const std::string&)> say);

/// Options that print those lines on standard error.
FetchOptions terminal_downloads();

}  // namespace calotype
