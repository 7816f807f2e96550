#pragma once

#include "core/text/tokenizer.h"
#include "core/train/model.h"

// Models as folders, in the manner of diffusers' pipelines.
namespace calotype {

inline constexpr const char* kTransformerFolder = "transformer";
inline constexpr const char* kTextEncoderFolder = "text_encoder";
inline constexpr const char* kTokenizerFile = "tokenizer/tokenizer.json";
inline constexpr const char* kSchedulerFile = "scheduler/scheduler_config.json";
inline constexpr const char* kDiffusersWeightsFile = "diffusion_pytorch_model.safetensors";
/// The built-in text encoder, in an exported folder.
inline constexpr const char* kByteEncoderFile = "text_encoder.safetensors";

/// Where the other parts of a published transformer are.
struct EnclosingPipeline {
  fs::path folder;         ///< that would hold them
  bool has_parts = false;  ///< whether it does

  /// `path` is a whole pipeline, or else a transformer's folder or file, which may lie in one.
  EnclosingPipeline(const fs::path& path, bool is_whole);
  /// For a description: this pipeline's own parts, or else those of the one named `published`.
  std::string autoencoder(const std::string& published) const;
  std::string text_encoder(const std::string& published) const;
};

/// A pipeline's folder. Of one on the hub, only what reads prompts is fetched.
fs::path text_pipeline(const std::string& path_or_name, FetchOptions fetch);
/// Of a pipeline's tokenizer, and its text encoder's config and `weights`.
uint64_t text_fingerprint(const fs::path& pipeline, const StoredTensors& weights);
/// Throws InputError if the tokenizer of that file has ids beyond a text encoder's vocabulary.
void check_vocabulary(const Tokenizer& tokenizer, const fs::path& file, int64_t vocabulary);

/// These two create the file's folder. A network's config.json goes beside it.
void write_json(const fs::path& file, const Json& json);
void write_network(const fs::path& file, const Json& config, const StoredTensors& weights);
/// Gives a tokenizer's folder that tokenizer_config.json, unless it has one. Of a model on the hub only
/// tokenizer.json is at hand, and transformers needs to be told the rest.
void complete_tokenizer(const fs::path& folder, const Json& config);
/// An entry of a pipeline's index.
Json pipeline_component(const std::string& library, const std::string& class_name);
/// What no published layout has a place for: kOwnSettingsFile, and kByteEncoderFile if `weights` has one.
void write_own_files(const ModelDescription& description, const PartWeights& weights, const fs::path& folder);

/// Writes the predictor with `config`, and Calotype's own files. Parts from the hub are named there. Those of
/// this machine go along: the autoencoder, and `text_files` of the text encoder's pipeline.
void export_pipeline(const ModelSource& source, const Json& config,
                     const std::vector<std::string>& text_files, const fs::path& folder);
/// What export_pipeline wrote. Throws InputError.
ModelSource open_exported_pipeline(const fs::path& folder);

}  // namespace calotype
