#include "core/nn/tensor_io.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

namespace calotype {
namespace {

using TypePair = std::pair<DType, at::ScalarType>;
constexpr std::array<TypePair, 15> kScalarTypes = {{{DType::F64, at::kDouble},
                                                    {DType::F32, at::kFloat},
                                                    {DType::F16, at::kHalf},
                                                    {DType::BF16, at::kBFloat16},
                                                    {DType::F8E4M3, at::kFloat8_e4m3fn},
                                                    {DType::F8E5M2, at::kFloat8_e5m2},
                                                    {DType::I64, at::kLong},
                                                    {DType::I32, at::kInt},
                                                    {DType::I16, at::kShort},
                                                    {DType::I8, at::kChar},
                                                    {DType::U64, at::kUInt64},
                                                    {DType::U32, at::kUInt32},
                                                    {DType::U16, at::kUInt16},
                                                    {DType::U8, at::kByte},
                                                    {DType::Bool, at::kBool}}};

DType dtype_of(at::ScalarType type) {
  const auto* found = std::ranges::find(kScalarTypes, type, &TypePair::second);
  TORCH_CHECK(found != kScalarTypes.end(), "safetensors cannot hold ", type);
  return found->first;
}

}  // namespace

at::ScalarType scalar_type_of(DType type) {
  return std::ranges::find(kScalarTypes, type, &TypePair::first)->second;
}

Tensor load_tensor(const StoredTensor& stored, at::Device device, std::optional<at::ScalarType> floats_as) {
  const Tensor host = at::empty(stored.shape, scalar_type_of(stored.dtype));
  if (!stored.bytes.empty()) std::memcpy(host.mutable_data_ptr(), stored.bytes.data(), stored.bytes.size());
  if (stored.file && !stored.buffer) stored.file->release(stored.bytes);
  return host.to(device,
                 host.is_floating_point() ? floats_as.value_or(host.scalar_type()) : host.scalar_type());
}

StoredTensor store_tensor(const Tensor& tensor) {
  const Tensor host = tensor.detach().cpu().contiguous();
  const auto buffer =
      std::make_shared<const std::string>(static_cast<const char*>(host.const_data_ptr()), host.nbytes());
  return {
      .dtype = dtype_of(host.scalar_type()), .shape = host.sizes().vec(), .bytes = *buffer, .buffer = buffer};
}

TensorMap load_tensors(const fs::path& safetensors_file) {
  TensorMap tensors;
  for (const auto& [name, stored] : read_safetensors(safetensors_file).tensors)
    tensors[name] = load_tensor(stored);
  return tensors;
}

PendingTensor pending_tensor(std::string name, at::ScalarType dtype, Shape shape,
                             std::function<Tensor()> fetch) {
  return {std::move(name), dtype_of(dtype), std::move(shape), [fetch = std::move(fetch)](File& file) {
            const Tensor host = fetch().detach().cpu().contiguous();
            file.write({static_cast<const char*>(host.const_data_ptr()), host.nbytes()});
          }};
}

void save_tensors(const fs::path& safetensors_file, const TensorMap& tensors, const TextMap& metadata) {
  std::vector<PendingTensor> pending;
  for (const auto& [name, tensor] : tensors)
    pending.push_back(pending_tensor(name, tensor.scalar_type(), tensor.sizes().vec(),
                                     [source = tensor] { return source; }));
  write_safetensors(safetensors_file, std::move(pending), metadata);
}

Tensor to_tensor(const Image& image) {
  Tensor levels = at::empty({image.channels, image.height, image.width}, at::kByte);
  auto* next = levels.mutable_data_ptr<uint8_t>();
  const std::span pixels(image.pixels);
  const size_t channels = image.channels;
  for (size_t channel = 0; channel < channels; ++channel) {
    for (size_t at = channel; at < pixels.size(); at += channels) *next++ = pixels[at];
  }
  return levels;
}

Image to_image(const Tensor& levels) {
  const Tensor host = levels.cpu().permute({1, 2, 0}).contiguous();
  const auto* first = host.const_data_ptr<uint8_t>();
  return {static_cast<int>(host.size(1)), static_cast<int>(host.size(0)), static_cast<int>(host.size(2)),
          std::vector<uint8_t>(first, first + host.numel())};
}

Tensor to_signed_unit(const Tensor& levels) {
  if (!levels.is_cpu() || levels.scalar_type() != at::kByte || !levels.is_contiguous())
    return levels.to(at::kFloat) / 127.5 - 1;
  // For a small picture, those three operations take far longer to start than to do.
  Tensor pixels = at::empty(levels.sizes(), at::kFloat);
  const uint8_t* first = levels.const_data_ptr<uint8_t>();
  std::transform(first, first + levels.numel(), pixels.mutable_data_ptr<float>(),
                 [](uint8_t level) { return static_cast<float>(level) / 127.5F - 1; });
  return pixels;
}

Tensor to_levels(const Tensor& pixels) {
  return ((pixels.to(at::kFloat) + 1) * 127.5).nan_to_num(0).clamp(0, 255).to(at::kByte);
}

}  // namespace calotype
