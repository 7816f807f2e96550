#include "core/encoders/lpips.h"

#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"

namespace calotype {

Lpips::Lpips() {
  constexpr std::array<std::pair<int64_t, int>, 5> kWidthsAndDepths = {
      {{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}};
  int64_t inputs = 3;
  int layer = 0;  // torchvision counts each ReLU and pooling too
  for (const auto& [width, depth] : kWidthsAndDepths) {
    Stage stage = {.weighting = &add<Conv2d>(cat("lin", stages_.size(), ".model.1"), width, 1, 1,
                                             ConvOptions{.bias = false})};
    for (int at = 0; at < depth; ++at, layer += 2, inputs = width)
      stage.convolutions.push_back(&add<Conv2d>(cat("features.", layer), inputs, width, 3));
    stages_.push_back(std::move(stage));
    ++layer;
  }
}

StoredTensors Lpips::open(const std::vector<fs::path>& files) {
  StoredTensors weights;
  for (const fs::path& file : files) {
    for (const auto& [name, tensor] : read_weights(file)) {
      if (matches_pattern(name, "net.slice?.*")) {
        weights["features" + name.substr(std::string_view("net.slice1").size())] = tensor;
      } else if (name.starts_with("features.") || matches_pattern(name, "lin?.model.1.weight")) {
        weights[name] = tensor;
      }
    }
  }
  Lpips network;
  if (const Mismatch mismatch = compare_weights(network, weights); !mismatch.empty()) {
    throw InputError(
        cat("The files do not make up LPIPS on VGG-16:\n", mismatch.text(),
            "\nName torchvision's VGG-16 and the vgg.pth of the package lpips, or one file with both."));
  }
  return weights;
}

Tensors Lpips::features(const Tensor& pictures) const {
  const auto by_colour = [&](at::ArrayRef<double> values) {
    return at::tensor(values, at::kDouble).to(pictures.options()).view({3, 1, 1});
  };
  Tensor x = (pictures - by_colour({-0.030, -0.088, -0.188})) / by_colour({0.458, 0.448, 0.450});
  Tensors all;
  for (const Stage& stage : stages_) {
    if (!all.empty()) x = at::max_pool2d(x, 2);
    for (const Conv2d* convolution : stage.convolutions) x = at::relu(convolution->forward(x));
    const Tensor wide = x.to(at::kFloat);
    all.push_back(wide / (wide.norm(2, {1}, true) + 1e-10));
  }
  return all;
}

Tensor Lpips::distance(const Tensor& first, const Tensor& second) const {
  const Tensors ours = features(first);
  const Tensors theirs = features(second);
  Tensors terms(stages_.size());
  for (size_t at = 0; at < stages_.size(); ++at)
    terms[at] = stages_[at].weighting->forward((ours[at] - theirs[at]).square()).mean({1, 2, 3});
  return at::stack(terms).sum(0);
}

}  // namespace calotype
