#pragma once

#include "core/run/checkpoint_index.h"
#include "core/train/model_source.h"

namespace calotype {

/// One set of weights in a comparison.
struct Contender {
  std::string name;
  fs::path path;
  bool is_base = false;
  std::string weights;  ///< "ema" or "live"; empty unless it is a checkpoint
  ModelDescription description;
  std::string fingerprint;  ///< of its weights and its description
  /// Maps its weights. For a base, only this reads or makes them. Throws InputError.
  std::function<ModelSource()> open;

  bool is_lora() const { return !description.lora.is_null(); }
};

/// The run that holds a checkpoint, unless it was copied out of it.
std::optional<RunFolder> run_of_checkpoint(const fs::path& checkpoint);

Contender contender_of(const ModelSource& source, WhichWeights which);

/// What a checkpoint was trained from, set to draw at the checkpoint's size: a LoRA's base, or else the run's
/// checkpoint of step 0, its `model.path`, or the weights that its seed gave. Those are made in `scratch`.
/// Throws InputError.
Contender base_of(const Contender& trained, const Families& families, const FetchOptions& fetch,
                  const fs::path& scratch);

}  // namespace calotype
