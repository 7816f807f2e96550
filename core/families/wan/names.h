#pragma once

#include "core/nn/module.h"
#include "core/nn/native_names.h"

// The transformer's tensors in the authors' layout and in diffusers'. Only the names differ.
namespace calotype::wan {

std::string native_name(const std::string& name);
StoredTensors with_native_names(const StoredTensors& tensors);
/// From either layout, with or without the prefix that ComfyUI or a container gives.
StoredTensors with_diffusers_names(const StoredTensors& tensors);
NativeLayers native_layers_of(Module& transformer);

}  // namespace calotype::wan
