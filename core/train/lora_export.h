#pragma once

#include "core/train/model_source.h"

namespace calotype {

/// Writes a checkpoint's adapter in one of kLoraFormats, with ModelSpec metadata and nothing of the run's
/// data or paths. It needs none of the frozen weights. Writes in place: the caller stages the file.
void export_lora(const ModelSource& source, const Families& families, const std::string& format,
                 const fs::path& file, const std::string& title);
/// What a folder's file of that format is called.
std::string lora_file_name(const std::string& format);

/// The base with the adapter added to its weights, in their own dtype. Throws InputError.
ModelSource merged_model(const ModelSource& source, const Families& families, const FetchOptions& fetch);

}  // namespace calotype
