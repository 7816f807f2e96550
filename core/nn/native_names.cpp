#include "core/nn/native_names.h"

namespace calotype {
namespace {

StoredTensor with_halves_swapped(const StoredTensor& tensor) {
  const size_t half = tensor.bytes.size() / 2;
  const auto buffer = std::make_shared<std::string>(tensor.bytes.substr(half));
  buffer->append(tensor.bytes.substr(0, half));
  return {.dtype = tensor.dtype, .shape = tensor.shape, .bytes = *buffer, .buffer = buffer};
}

StoredTensor share_of_rows(StoredTensor tensor, size_t index, size_t count) {
  const size_t size = tensor.bytes.size() / count;
  tensor.shape[0] /= static_cast<int64_t>(count);
  tensor.bytes = tensor.bytes.substr(index * size, size);
  return tensor;
}

}  // namespace

StoredTensors from_native_names(const StoredTensors& tensors, const NativeLayers& layers) {
  StoredTensors renamed = tensors;
  for (const NativeLayer& layer : layers) {
    auto found = tensors.find(layer.name + ".weight");
    if (found == tensors.end()) found = tensors.find(layer.name + ".scale");
    if (found == tensors.end()) continue;
    const Shape& shape = found->second.shape;
    if (shape.empty() || shape[0] % (layer.swaps_halves ? 2 : 1) != 0 ||
        shape[0] % std::ssize(layer.parts) != 0)
      continue;
    const StoredTensor whole = layer.swaps_halves ? with_halves_swapped(found->second) : found->second;
    renamed.erase(found->first);
    for (size_t index = 0; index < layer.parts.size(); ++index)
      renamed[layer.parts[index] + ".weight"] = share_of_rows(whole, index, layer.parts.size());
  }
  return renamed;
}

}  // namespace calotype
