#pragma once

#include <cstdint>
#include <string>

#include "core/base/files.h"
#include "core/config/family_spec.h"

namespace calotype {

/// Of the conversation between a Session and an agent. The two must be equal.
inline constexpr int kAgentProtocol = 1;

/// The far end of a Session: answers requests from standard input until that ends. It opens no port and ends
/// with its connection; the runs that it starts do not. `folder` is the profile's.
void serve_as_agent(const fs::path& folder, const Catalog& catalog);

/// A checksum of the bytes just before `size`, by which two copies of a growing file can be seen to agree.
std::string tail_checksum(const fs::path& file, uint64_t size);

}  // namespace calotype
