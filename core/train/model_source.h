#pragma once

#include "core/config/family_spec.h"
#include "core/train/model.h"

namespace calotype {

/// The families that were built in, as the trainer is told of them.
struct Families {
  const Catalog& catalog;
  const Family& (*named)(const std::string& name);
};

enum class WhichWeights { Best, Averaged, Live };  // Best: averaged where they exist

/// Opens a run (its newest intact checkpoint), a checkpoint or a published model. Throws InputError.
ModelSource open_model(const fs::path& path, WhichWeights which, const Families& families);

/// Builds the model and loads all of its weights. Throws InputError.
std::unique_ptr<Model> load_model(const ModelSource& source, const Compute& compute,
                                  const Families& families);

}  // namespace calotype
