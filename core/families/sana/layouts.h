#pragma once

#include "core/train/model.h"

// The folders in which Sana is published.
namespace calotype::sana {

/// A diffusers pipeline; or a transformer alone, whose other parts are those of the pipeline around it or
/// else the published ones. Throws InputError.
ModelSource open_pipeline(const fs::path& path);

/// A complete SanaPipeline, or for a student a SanaSprintPipeline. A model on the built-in autoencoder or
/// text encoder gets no index, since only Calotype can run it.
void write_pipeline(const ModelSource& source, const ExportTarget& target);

}  // namespace calotype::sana
