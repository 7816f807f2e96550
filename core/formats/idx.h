#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace calotype {

/// An array of bytes in the format of MNIST.
struct IdxArray {
  std::vector<int64_t> shape;
  std::vector<uint8_t> values;
};

/// Reads a plain or gzipped IDX file of unsigned bytes. Throws InputError if it is anything else, or cut
/// short.
IdxArray read_idx(const std::filesystem::path& path);

}  // namespace calotype
