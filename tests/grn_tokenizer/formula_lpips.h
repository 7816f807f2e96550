#pragma once

#include <cmath>

#include "core/base/text.h"
#include "core/encoders/lpips.h"

namespace calotype::test {

/// Writes the weights that tests/reference/lpips/make.py makes, under the names of the package.
inline fs::path write_formula_lpips(const fs::path& file) {
  const auto scrambled = [](const Shape& shape, int64_t seed) {
    const Tensor place = at::arange(element_count(shape).value(), at::kLong);
    return ((place * place * 7919 + place * 104729 + seed * 611953).remainder(1000003) / 1000003).view(shape);
  };
  Lpips network;
  TensorMap weights = {{"scaling_layer.shift", at::zeros({1, 3, 1, 1})}};
  for (const auto& [name, parameter] : network.parameters()) {
    const Shape& shape = parameter->shape;
    if (name.starts_with("lin")) {
      weights[name] = scrambled(shape, name[3] - '0');
      continue;
    }
    const std::vector<std::string> parts = split(name, '.');
    const int layer = std::stoi(parts[1]);
    const int slice = 1 + (layer >= 4) + (layer >= 9) + (layer >= 16) + (layer >= 23);
    const double bound = shape.size() == 1 ? 0.1 : std::sqrt(6.0 / static_cast<double>(9 * shape[1]));
    weights[cat("net.slice", slice, ".", layer, ".", parts[2])] = (2 * scrambled(shape, layer) - 1) * bound;
  }
  save_tensors(file, weights);
  return file;
}

}  // namespace calotype::test
