#pragma once

#include "core/train/model.h"

// NiT models outside a run: reading the published ones, and exporting ours.
namespace calotype::nit {

/// A weights file or a folder. Its autoencoder is `vae/` beside it if there is one, and else the published
/// one.
ModelSource open_published_model(const fs::path& path);

/// "folder": model.safetensors, config.json and vae/, which open_published_model reads back whole.
/// "nit": the same, and what the authors' sampling script needs. Throws InputError if that cannot run the
/// model.
void export_model(const ModelSource& source, const ExportTarget& target);

}  // namespace calotype::nit
