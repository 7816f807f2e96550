#include "core/base/hash.h"

#include <fcntl.h>
#include <xxhash.h>

#include <iomanip>
#include <memory>

#include "core/base/files.h"
#include "core/base/text.h"

namespace calotype {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t hash_number(uint64_t number, uint64_t seed) {
  return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

uint64_t hash_file(const std::filesystem::path& path) {
  constexpr size_t kPiece = size_t{1} << 18;
  const File file(path, O_RDONLY);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  const uint64_t size = file.size();
  for (uint64_t offset = 0; offset < size; offset += kPiece) {
    const std::string piece = file.read_at(offset, std::min<uint64_t>(kPiece, size - offset));
    XXH3_64bits_update(state.get(), piece.data(), piece.size());
  }
  return XXH3_64bits_digest(state.get());
}

std::string to_hex(uint64_t hash) {
  return cat(std::hex, std::setfill('0'), std::setw(16), hash);
}

}  // namespace calotype
