#include "core/formats/stored_tensor.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

namespace calotype {
namespace {

struct DTypeFacts {
  DType type;
  std::string_view name;
  size_t size;
};

constexpr std::array<DTypeFacts, 15> kDTypes = {{{DType::F64, "F64", 8},
                                                 {DType::F32, "F32", 4},
                                                 {DType::F16, "F16", 2},
                                                 {DType::BF16, "BF16", 2},
                                                 {DType::F8E4M3, "F8_E4M3", 1},
                                                 {DType::F8E5M2, "F8_E5M2", 1},
                                                 {DType::I64, "I64", 8},
                                                 {DType::I32, "I32", 4},
                                                 {DType::I16, "I16", 2},
                                                 {DType::I8, "I8", 1},
                                                 {DType::U64, "U64", 8},
                                                 {DType::U32, "U32", 4},
                                                 {DType::U16, "U16", 2},
                                                 {DType::U8, "U8", 1},
                                                 {DType::Bool, "BOOL", 1}}};

}  // namespace

size_t element_size(DType type) {
  return std::ranges::find(kDTypes, type, &DTypeFacts::type)->size;
}

std::string_view dtype_name(DType type) {
  return std::ranges::find(kDTypes, type, &DTypeFacts::type)->name;
}

std::optional<DType> dtype_from_name(std::string_view name) {
  const auto* found = std::ranges::find(kDTypes, name, &DTypeFacts::name);
  return found == kDTypes.end() ? std::nullopt : std::optional(found->type);
}

std::optional<int64_t> element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, size, &count)) return std::nullopt;
  }
  return count;
}

void StoredTensor::release() const {
  if (file && !buffer) file->release(bytes);
}

uint64_t hash_stored(const StoredTensors& tensors, uint64_t seed) {
  for (const auto& [name, tensor] : tensors) {
    seed = hash_bytes(tensor.bytes,
                      hash_bytes(cat(name, dtype_name(tensor.dtype), format_shape(tensor.shape)), seed));
    tensor.release();
  }
  return seed;
}

std::string format_shape(const Shape& shape) {
  std::vector<std::string> sizes(shape.size());
  std::ranges::transform(shape, sizes.begin(), [](int64_t size) { return std::to_string(size); });
  return cat("[", join(sizes, ", "), "]");
}

std::shared_ptr<const MappedFile> map_weights_file(const fs::path& path) {
  std::shared_ptr<const MappedFile> file;
  try {
    file = std::make_shared<MappedFile>(path);
  } catch (const IoError& error) {
    throw InputError(error.what());
  }
  const std::string start = lower_ascii(file->bytes().substr(0, 32));
  if (start.starts_with("version https://git-lfs")) {
    throw InputError(
        cat(path.string(), " is a Git LFS pointer, not the weights. Run `git lfs pull` in its folder."));
  }
  if (start.starts_with("<!doctype html") || start.starts_with("<html")) {
    throw InputError(cat(path.string(), " is a web page, not the weights. Use the page's download link."));
  }
  return file;
}

}  // namespace calotype
