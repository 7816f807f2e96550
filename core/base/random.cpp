#include "core/base/random.h"

#include <cmath>
#include <numbers>

#include "core/base/hash.h"

namespace calotype {

RandomStream::RandomStream(int64_t seed, std::string_view purpose, int64_t step, int64_t position)
    : state_(hash_number(position, hash_number(step, hash_bytes(purpose, seed)))) {}

uint64_t RandomStream::next() {
  uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

double RandomStream::uniform() {
  return static_cast<double>(next() >> 11) * 0x1p-53;
}

uint64_t RandomStream::below(uint64_t bound) {
  return next() % bound;  // the bias, bound / 2^64, is far below anything measurable
}

void RandomStream::fill_normal(std::span<float> values) {
  for (size_t at = 0; at < values.size(); at += 2) {  // Box-Muller
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    const double angle = 2 * std::numbers::pi * uniform();
    values[at] = static_cast<float>(radius * std::cos(angle));
    if (at + 1 < values.size()) values[at + 1] = static_cast<float>(radius * std::sin(angle));
  }
}

}  // namespace calotype
