#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace calotype {

/// XXH3, 64 bits. Stored in checkpoints, so it may never change.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);
/// Folds one more number into a hash.
uint64_t hash_number(uint64_t number, uint64_t seed);
/// hash_bytes of a file's content, read in pieces.
uint64_t hash_file(const std::filesystem::path& path);
std::string to_hex(uint64_t hash);

}  // namespace calotype
