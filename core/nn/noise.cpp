#include "core/nn/noise.h"

#include <array>

#include "core/nn/fusing.h"

namespace calotype {

void fill_noise(RandomStream stream, std::span<float> values) {
  std::array<double, 256> shares;
  while (values.size() >= 2 && fused::has_instructions()) {
    const size_t count = std::min(shares.size(), values.size() / 2 * 2);
    for (size_t at = 0; at < count; ++at) shares[at] = stream.uniform();
    kernels::box_muller(shares.data(), values.data(), static_cast<int64_t>(count / 2));
    values = values.subspan(count);
  }
  stream.fill_normal(values);
}

}  // namespace calotype
