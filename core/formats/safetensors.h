#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/formats/stored_tensor.h"

namespace calotype {

using TextMap = std::map<std::string, std::string>;

struct Safetensors {
  StoredTensors tensors;
  TextMap metadata;
};

/// Maps the file and checks every bound. Throws InputError if it is missing or malformed.
Safetensors read_safetensors(const fs::path& path);

/// A tensor whose bytes are fetched only when their turn comes, so that a GPU's are on the host one at a
/// time.
struct PendingTensor {
  std::string name;
  DType dtype;
  Shape shape;
  std::function<void(File&)> write_bytes;
};

/// The same tensors always give the same bytes. Writes in place: the caller stages the file.
void write_safetensors(const fs::path& path, std::vector<PendingTensor> tensors,
                       const TextMap& metadata = {});
/// With the metadata that PyTorch's libraries look for. The pages that it reads are given back.
void write_stored(const fs::path& path, const StoredTensors& tensors);

}  // namespace calotype
