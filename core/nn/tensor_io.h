#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/image.h"
#include "core/formats/safetensors.h"
#include "core/nn/module.h"

namespace calotype {

using TensorMap = std::map<std::string, Tensor>;

at::ScalarType scalar_type_of(DType type);

/// A copy that owns its memory. The file's pages are given back, so a model is never resident twice.
/// `floats_as` converts floating-point tensors only.
Tensor load_tensor(const StoredTensor& stored, at::Device device = at::kCPU,
                   std::optional<at::ScalarType> floats_as = {});
/// A copy in memory.
StoredTensor store_tensor(const Tensor& tensor);
TensorMap load_tensors(const fs::path& safetensors_file);
/// A tensor to be written, which is asked for only when its turn comes.
PendingTensor pending_tensor(std::string name, at::ScalarType dtype, Shape shape,
                             std::function<Tensor()> fetch);
/// Writes in place: the caller stages the file.
void save_tensors(const fs::path& safetensors_file, const TensorMap& tensors, const TextMap& metadata = {});

/// [C, H, W], uint8
Tensor to_tensor(const Image& image);
/// [C, H, W], uint8, on any device
Image to_image(const Tensor& levels);
/// uint8 -> fp32 in [-1, 1]
Tensor to_signed_unit(const Tensor& levels);
/// [-1, 1] -> uint8, truncated. NaN becomes black.
Tensor to_levels(const Tensor& pixels);

}  // namespace calotype
