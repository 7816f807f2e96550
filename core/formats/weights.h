#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/stored_tensor.h"
#include "core/formats/torch_archive.h"

namespace calotype {

/// The tensors of a safetensors file, a PyTorch archive or an index of shards; or of a folder, where
/// choose_weights_file picks the file. They stay mapped. A prefix `module.` or `_orig_mod.` that every name
/// has is dropped. Throws InputError, naming the file and the remedy.
StoredTensors read_weights(const fs::path& path, const std::string& variant = "");

/// The model among an archive's groups: the EMA copy under one of its usual keys, else the live weights under
/// one of theirs, else the top level, else the only group. docs/weights.md lists the keys. `source` names the
/// file in the InputError that says when there is none.
StoredTensors model_weights(const TorchArchive& archive, const fs::path& source);

/// The tensors whose names start with `prefix`, without it.
StoredTensors tensors_under(const StoredTensors& tensors, std::string_view prefix);

/// If `description` has "weights": {"file": path, "prefix": text}, the tensors of that file under that prefix
/// take the place of their namesakes. Throws InputError if the file is gone or has none.
StoredTensors with_replacements(StoredTensors published, const Json& description);

/// Which of a folder's files holds or indexes its weights: the standard names first, safetensors before
/// archives, and `variant` ("fp16", "bf16") before the plain file before other variants; else the only
/// weights file there is.
std::optional<std::string> choose_weights_file(const std::vector<std::string>& names,
                                               const std::string& variant = "");
/// The rest of a sentence about a folder in which choose_weights_file finds nothing.
std::string why_no_weights(const std::vector<std::string>& names);

bool is_shard_index(std::string_view name);
/// The files that an index names, relative to its folder. Throws InputError if one would lie outside it.
std::vector<std::string> shard_names(const fs::path& index);
/// Whether a name from a file or a server stays inside the folder to which it is appended.
bool stays_inside_folder(std::string_view name);

}  // namespace calotype
