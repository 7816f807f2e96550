#pragma once

#include "core/train/model.h"

// Models that read text, as folders in the manner of diffusers' pipelines.
namespace calotype {

inline constexpr const char* kTransformerFolder = "transformer";
inline constexpr const char* kTextEncoderFolder = "text_encoder";
inline constexpr const char* kTokenizerFile = "tokenizer/tokenizer.json";

/// A pipeline's folder. Of one on the hub, only what reads prompts is fetched.
fs::path text_pipeline(const std::string& path_or_name, FetchOptions fetch);

/// Writes the predictor with `config`, the built-in text encoder if there is one, and kOwnSettingsFile. Parts
/// from the hub are named there. Those of this machine go along: the autoencoder, and `text_files` of the
/// text encoder's pipeline.
void export_pipeline(const ModelSource& source, const Json& config,
                     const std::vector<std::string>& text_files, const fs::path& folder);
/// What export_pipeline wrote. Throws InputError.
ModelSource open_exported_pipeline(const fs::path& folder);

}  // namespace calotype
