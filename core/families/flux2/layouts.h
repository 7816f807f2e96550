#pragma once

#include "core/families/flux2/architecture.h"
#include "core/nn/native_names.h"

// The forms in which FLUX.2-klein is published.
namespace calotype::flux2 {

/// A transformer on disk, mapped but not loaded.
struct StoredTransformer {
  Architecture architecture;
  StoredTensors weights;  ///< under diffusers' names
};

/// Opens a diffusers `transformer` folder, or a single file under the authors' names. That has no config, so
/// its sizes are read from its tensors and the rest is as in the published models. Throws InputError.
StoredTransformer open_transformer(const fs::path& path);
/// The same for tensors under the authors' names. `source` says where they come from.
StoredTransformer from_native_layout(const StoredTensors& tensors, const std::string& source);

/// The authors' names for every layer and norm.
NativeLayers native_layers(const Architecture& architecture);

/// Whether a diffusers folder holds the few-step model. Only its model_index.json tells, as the tensors are
/// shaped alike. Throws InputError.
bool is_distilled(const fs::path& pipeline);

}  // namespace calotype::flux2
