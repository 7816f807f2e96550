#pragma once

#include "core/config/config.h"
#include "core/train/model.h"

namespace calotype {

/// The families that were built in, as the trainer is told of them.
struct Families {
  const Catalog& catalog;
  const Family& (*named)(const std::string& name);
};

enum class WhichWeights { Best, Averaged, Live };  // Best: averaged where they exist

/// Opens a run (its newest intact checkpoint), a checkpoint, or a published model by path or hub name. Throws
/// InputError, and what model_files throws.
ModelSource open_model(const fs::path& path_or_name, WhichWeights which, const Families& families,
                       FetchOptions fetch = {});

/// `description` with the autoencoder that `model.autoencoder`, `pixel_patch` and `tile_size` ask for, where
/// they do.
Json chosen_autoencoder(Json description, const Settings& settings, int64_t image_channels,
                        const FetchOptions& fetch);

/// Puts a file's tensors in the place of the model's own: see replace_weights. Throws InputError.
Replacement replace_from(ModelSource& source, const std::string& file, const std::string& flat_target,
                         const Families& families, const FetchOptions& fetch);

/// The model that a description's frozen parts stay in. Throws InputError if it is gone or has changed.
ModelSource open_base(const ModelDescription& description, const Families& families,
                      const FetchOptions& fetch = {});
/// What a description notes of a base: its name as `base`, its `fingerprint`, and what was `replaced`.
Json base_reference(const ModelSource& base);
LoraOptions lora_options(const ModelDescription& description);

/// What read_lora takes, for a LoRA's file or folder, a hub name, or a run or checkpoint that trained one.
std::vector<fs::path> lora_paths(const std::string& typed, const Families& families,
                                 const FetchOptions& fetch = {});

/// How `memory` would have these frozen weights kept.
WeightStorage storage_for(const MemoryConfig& memory, const StoredTensors& stored);

struct LoadOptions {
  MemoryConfig memory;
  double lora_strength = 1;  ///< of the model's own adapter
};

/// Builds the model and loads all of its weights. Throws InputError.
std::unique_ptr<Model> load_model(const ModelSource& source, const Compute& compute, const Families& families,
                                  const FetchOptions& fetch = {}, const LoadOptions& options = {});

}  // namespace calotype
