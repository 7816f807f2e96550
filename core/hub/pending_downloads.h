#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/hub/fetch.h"

// What model_files() would fetch, without fetching it. `name` is a hub name.
namespace calotype {

/// Whether the cache has the model whole. It asks no server.
bool is_downloaded(const std::string& name, const FetchOptions& options);

/// The size of the files that the cache lacks. Only the small ones that list the others are fetched. Nothing
/// in offline mode, or if the hub cannot be reached. Throws InputError for a model that is absent or gated.
std::optional<uint64_t> bytes_to_download(const std::string& name, const FetchOptions& options);

}  // namespace calotype
