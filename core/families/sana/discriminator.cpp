#include "core/families/sana/discriminator.h"

#include <cmath>
#include <numbers>

namespace calotype::sana {
namespace {

constexpr int64_t kWideKernel = 9;
constexpr int64_t kLargestNormGroup = 8;
constexpr int kSettlingIterations = 30;
constexpr double kLeakySlope = 0.2;

Tensor in_mode(const Parameter& parameter, HeadMode mode) {
  return (mode == HeadMode::Training ? parameter.value : parameter.value.detach()).to(at::kFloat);
}

Tensor unit_vector(const Tensor& x) {
  return x / x.norm().clamp_min(1e-12);
}

/// `margin` more tokens at each end, which may wrap around several times.
Tensor wrapped(const Tensor& x, int64_t margin) {
  if (margin == 0) return x;
  const Tensor ring = x.size(2) < margin ? x.repeat({1, 1, margin}) : x;
  return at::cat({ring.slice(2, -margin), x, ring.slice(2, 0, margin)}, 2);
}

}  // namespace

SpectralConvolution::SpectralConvolution(int64_t inputs, int64_t outputs, int64_t kernel)
    // PyTorch's scale for a convolution. The norm cancels it, but it sets how much an update changes.
    : weight_(add_parameter("weight_orig", {outputs, inputs, kernel},
                            Init::normal(1 / std::sqrt(3.0 * static_cast<double>(inputs * kernel))))),
      bias_(add_parameter("bias", {outputs})),
      left_(add_buffer("weight_u", {outputs})),
      right_(add_buffer("weight_v", {inputs * kernel})) {}

void SpectralConvolution::iterate() const {
  const at::NoGradGuard no_gradients;
  const Tensor matrix = weight_.value.flatten(1);
  right_.value.copy_(unit_vector(matrix.mT().mv(left_.value)));
  left_.value.copy_(unit_vector(matrix.mv(right_.value)));
}

void SpectralConvolution::settle() const {
  if (left_.value.any().item<bool>()) return;
  left_.value.fill_(1);
  for (int count = 0; count < kSettlingIterations; ++count) iterate();
}

Tensor SpectralConvolution::forward(const Tensor& x, HeadMode mode) const {
  if (mode == HeadMode::Training) iterate();
  const Tensor weight = in_mode(weight_, mode);
  // Copies, since the next call changes the vectors before this one's backward pass.
  const Tensor largest = left_.value.clone().dot(weight.flatten(1).mv(right_.value.clone()));
  return at::conv1d(wrapped(x, weight.size(2) / 2), (weight / largest).to(x.scalar_type()),
                    in_mode(bias_, mode).to(x.scalar_type()));
}

LocalBatchNorm::LocalBatchNorm(int64_t channels)
    : weight_(add_parameter("weight", {channels}, Init::constant(1))),
      bias_(add_parameter("bias", {channels})) {}

Tensor LocalBatchNorm::forward(const Tensor& x, HeadMode mode) const {
  // The groups are equal where they can be, and else differ by one sample, so that any batch will do.
  Tensors groups = x.to(at::kFloat).tensor_split((x.size(0) + kLargestNormGroup - 1) / kLargestNormGroup);
  const Tensor weight = in_mode(weight_, mode);
  const Tensor bias = in_mode(bias_, mode);
  for (Tensor& group : groups) {
    group = std::get<0>(at::native_batch_norm(group.contiguous(), weight, bias, {}, {}, /*training=*/true,
                                              /*momentum=*/0, /*eps=*/1e-5));
  }
  return at::cat(groups).to(x.scalar_type());
}

Head::Head(int64_t width)
    : pointwise_(add<SpectralConvolution>("main.0.0", width, width, 1)),
      pointwise_norm_(add<LocalBatchNorm>("main.0.1", width)),
      wide_(add<SpectralConvolution>("main.1.fn.0", width, width, kWideKernel)),
      wide_norm_(add<LocalBatchNorm>("main.1.fn.1", width)),
      logits_(add<SpectralConvolution>("cls", width, 1, 1)) {}

Tensor Head::forward(const Tensor& features, HeadMode mode) const {
  const Tensor x =
      at::leaky_relu(pointwise_norm_.forward(pointwise_.forward(features, mode), mode), kLeakySlope);
  const Tensor branch = at::leaky_relu(wide_norm_.forward(wide_.forward(x, mode), mode), kLeakySlope);
  return logits_.forward((x + branch) / std::numbers::sqrt2, mode).squeeze(1).to(at::kFloat);
}

void Head::settle() const {
  for (const SpectralConvolution* layer : {&pointwise_, &wide_, &logits_}) layer->settle();
}

Discriminator::Discriminator(int64_t width, int64_t heads) {
  for (int64_t index = 0; index < heads; ++index) heads_.push_back(&add<Head>(std::to_string(index), width));
}

Tensor Discriminator::forward(const Tensors& features, HeadMode mode, at::ScalarType dtype) const {
  Tensors logits(heads_.size());
  for (size_t index = 0; index < heads_.size(); ++index)
    logits[index] = heads_[index]->forward(features.at(index).to(dtype).mT(), mode);
  return at::cat(logits, 1);
}

void Discriminator::settle() const {
  for (const Head* head : heads_) head->settle();
}

}  // namespace calotype::sana
