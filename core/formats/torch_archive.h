#pragma once

#include <map>
#include <string>

#include "core/base/json.h"
#include "core/formats/stored_tensor.h"

namespace calotype {

/// What torch.save wrote.
struct TorchArchive {
  /// Every dictionary, list or object that directly holds tensors, under its keys joined by dots: "" for the
  /// top level, "state_dict", "trainer.gpt_fsdp".
  std::map<std::string, StoredTensors> groups;
  /// Everything else. An object of any class is its attributes, a class or dtype is its name, and what has no
  /// form in JSON (bytes, a reference to a parent) is null.
  Json values;
};

/// Whether a file that starts with these bytes is in one of torch.save's two formats.
bool is_torch_archive(std::string_view start);

/// Maps the file, checks every bound and runs none of its code. Throws InputError if it is missing, malformed
/// or beyond the limits in docs/weights.md.
TorchArchive read_torch_archive(const fs::path& path);

}  // namespace calotype
