#pragma once

#include "core/train/model_source.h"

namespace calotype {

/// Writes a checkpoint's adapter in one of kLoraFormats, with ModelSpec metadata and nothing of the run's
/// data or paths. It needs none of the frozen weights. Several adapters each get a subfolder, named after
/// their expert. Returns the files, relative to `folder`. Writes in place: the caller stages the folder.
std::vector<fs::path> export_lora(const ModelSource& source, const Families& families,
                                  const std::string& format, const fs::path& folder,
                                  const std::string& title);

/// The base with the adapter added to its weights, in their own dtype. Throws InputError.
ModelSource merged_model(const ModelSource& source, const Families& families, const FetchOptions& fetch);

}  // namespace calotype
