#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

namespace calotype {

enum class DType { F64, F32, F16, BF16, F8E4M3, F8E5M2, I64, I32, I16, I8, U64, U32, U16, U8, Bool };

size_t element_size(DType type);
/// The safetensors spelling: "F32", "BF16"...
std::string_view dtype_name(DType type);
std::optional<DType> dtype_from_name(std::string_view name);

using Shape = std::vector<int64_t>;

/// The product of the sizes, unless one is negative or it overflows.
std::optional<int64_t> element_count(const Shape& shape);
std::string format_shape(const Shape& shape);  ///< [48, 8, 1, 1]

/// A row-major, little-endian tensor in a file. Copies share the bytes and keep them alive.
struct StoredTensor {
  DType dtype = DType::F32;
  Shape shape;
  std::string_view bytes;                     ///< not necessarily aligned
  std::shared_ptr<const MappedFile> file;     ///< holds `bytes`, if they are mapped
  std::shared_ptr<const std::string> buffer;  ///< holds `bytes`, if they had to be rearranged

  /// Gives back the pages of the file that reading it has brought in. It stays readable.
  void release() const;
};

using StoredTensors = std::map<std::string, StoredTensor>;

/// Of names, shapes and bytes. The pages that it reads are given back.
uint64_t hash_stored(const StoredTensors& tensors, uint64_t seed = 0);

/// Throws InputError if the file cannot be read, or is a pointer or a web page in the place of the weights.
std::shared_ptr<const MappedFile> map_weights_file(const fs::path& path);

}  // namespace calotype
