#pragma once

#include "core/formats/stored_tensor.h"

namespace calotype {

/// What torch.save writes for a state dict, and torch.load reads with weights_only=True. It goes a tensor at
/// a time and gives back the pages that it reads. Writes in place: the caller stages the file. Throws
/// IoError.
void write_torch_archive(const fs::path& path, const StoredTensors& tensors);

}  // namespace calotype
