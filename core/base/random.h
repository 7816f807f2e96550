#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace calotype {

/// Random numbers that depend only on what they are for: the run's seed, a purpose ("noise", "order"), a step
/// or epoch, and a position in the global batch. Nothing is carried from one use to the next, so there is no
/// generator state to save, and neither previews nor the number of processes can disturb a run.
/// The algorithm (SplitMix64) is spelt out because the standard library's distributions vary by vendor.
class RandomStream {
 public:
  RandomStream(int64_t seed, std::string_view purpose, int64_t step = 0, int64_t position = 0);

  uint64_t next();
  double uniform();  ///< in [0, 1)
  uint64_t below(uint64_t bound);
  void fill_normal(std::span<float> values);

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t state_;
};

}  // namespace calotype
