#pragma once

#include "core/families/nit/architecture.h"
#include "core/formats/stored_tensor.h"

// NiT as its authors publish it: a bare state dict, perhaps with a config.json of the constructor's
// arguments.
namespace calotype::nit {

inline const std::string kPublishedAutoencoder = "mit-han-lab/dc-ae-f32c32-sana-1.1-diffusers";

bool are_nit_weights(const StoredTensors& weights);

/// From the config.json in `folder` if it describes a NiT, and otherwise from the shapes of the weights.
/// Whether there is a projector always follows the weights. Throws InputError.
Architecture published_architecture(const StoredTensors& weights, const fs::path& folder);

}  // namespace calotype::nit
