#pragma once

#include "core/formats/stored_tensor.h"

namespace calotype {

/// What torch.save writes for a state dict, and torch.load reads with weights_only=True. It goes a tensor at
/// a time and gives back the pages that it reads. Writes in place: the caller stages the file. Throws
/// IoError.
void write_torch_archive(const fs::path& path, const StoredTensors& tensors);

/// The same for a training checkpoint: a dictionary of state dicts and whole numbers. Tensors that share
/// their bytes are written once.
void write_torch_checkpoint(const fs::path& path, const std::map<std::string, StoredTensors>& state_dicts,
                            const std::map<std::string, int64_t>& numbers = {});

}  // namespace calotype
