#pragma once

#include "core/base/json.h"
#include "core/encoders/wan_ae_config.h"
#include "core/formats/stored_tensor.h"

// The two forms in which Wan's autoencoders are published: a diffusers folder, and the authors' single file.
namespace calotype {
namespace wan_ae {

bool has_native_names(const StoredTensors& tensors);
/// From the shapes. Throws an InputError that names `source`.
NetworkConfig network_of_native(const StoredTensors& native, const std::string& source);
/// A tensor that the network lacks keeps its name.
StoredTensors with_diffusers_names(const StoredTensors& native, const NetworkConfig& network);
StoredTensors with_native_names(const StoredTensors& weights, const NetworkConfig& network);

}  // namespace wan_ae

struct StoredWanAutoencoder {
  Json config;            ///< diffusers' config.json, complete
  StoredTensors weights;  ///< under diffusers' names
};

/// Whether `path` is a file with the authors' names. Throws InputError for a file that holds no weights.
bool is_native_wan_autoencoder(const fs::path& path);

/// Either form. The weights stay mapped. Throws InputError.
StoredWanAutoencoder open_wan_autoencoder(const fs::path& path);

/// The authors' files have no config, so the sizes come from the shapes. A tensor that the network lacks
/// keeps its name, for load_weights to report. Throws an InputError that names `source`.
StoredWanAutoencoder from_native_wan_autoencoder(const StoredTensors& native, const std::string& source);

/// The weights under the authors' names.
StoredTensors native_wan_autoencoder(const StoredWanAutoencoder& stored);

}  // namespace calotype
