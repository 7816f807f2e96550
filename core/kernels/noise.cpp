#include <bit>
#include <numbers>

#include "core/kernels/kernels.h"

// In double precision and without a branch, so that the compiler takes several values at a time.
namespace calotype::kernels {
namespace {

constexpr double kRounder = 0x1.8p52;  // adding it leaves the nearest whole number in the low bits

/// For a positive x = 2^e m with m near 1: e ln 2 + 2 atanh((m - 1) / (m + 1)).
double logarithm(double x) {
  constexpr auto kOne = std::bit_cast<uint64_t>(1.0);
  const auto bits = std::bit_cast<uint64_t>(x);
  const uint64_t biased = (bits + kOne - std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2)) >> 52;  // e + 1023
  const auto m = std::bit_cast<double>(bits + kOne - (biased << 52));
  const double e = std::bit_cast<double>(std::bit_cast<uint64_t>(kRounder) + biased) - (kRounder + 1023);
  const double s = (m - 1) / (m + 1);
  double series = 0;
#pragma GCC unroll 10
  for (int power = 19; power > 0; power -= 2) series = series * (s * s) + 1.0 / power;
  return e * std::numbers::ln2 + 2 * s * series;
}

/// Taylor's series for |r| <= pi / 4: of cos r if `first` is 0, and of sin(r) / r if it is 1.
double wave(double r, int first) {
  double series = 1;
#pragma GCC unroll 8
  for (int power = first + 16; power > 1; power -= 2)
    series = 1 - series * (r * r * (1.0 / (power * (power - 1))));
  return series;
}

double negated_if(uint64_t bit, double x) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(x) ^ (bit << 63));
}

}  // namespace

[[gnu::flatten]] void box_muller(const double* __restrict shares, float* __restrict values, int64_t pairs) {
  for (int64_t at = 0; at < pairs; ++at) {
    const double radius = __builtin_sqrt(-2 * logarithm(1 - shares[2 * at]));
    const double shifted = 4 * shares[2 * at + 1] + kRounder;
    const auto quarters = std::bit_cast<uint64_t>(shifted);
    const double rest = (4 * shares[2 * at + 1] - (shifted - kRounder)) * (std::numbers::pi / 2);
    const double cosine = wave(rest, 0);
    const double sine = rest * wave(rest, 1);
    const uint64_t swap = (std::bit_cast<uint64_t>(cosine) ^ std::bit_cast<uint64_t>(sine)) & -(quarters & 1);
    const auto swapped = [&](double x) { return std::bit_cast<double>(std::bit_cast<uint64_t>(x) ^ swap); };
    values[2 * at] = static_cast<float>(radius * negated_if((quarters + 1) >> 1, swapped(cosine)));
    values[2 * at + 1] = static_cast<float>(radius * negated_if(quarters >> 1, swapped(sine)));
  }
}

}  // namespace calotype::kernels
