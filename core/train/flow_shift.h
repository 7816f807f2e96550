#pragma once

namespace calotype {

/// Multiplies the odds of a noise level, a number or a tensor, by `shift`.
template <class Level>
Level flow_shift(const Level& level, double shift) {
  return shift * level / (1 + (shift - 1) * level);
}

}  // namespace calotype
