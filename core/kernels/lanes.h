#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "core/kernels/kernels.h"

// Eight values at a time, in the compiler's portable vectors. Everything here and in the standard headers
// that the kernels use must be inlined, since a copy compiled for AVX2 could otherwise be linked into code
// for any CPU.
namespace calotype::kernels {

using Lanes = float __attribute__((vector_size(4 * kLanes)));
using LaneBits = uint32_t __attribute__((vector_size(4 * kLanes)));
using LaneHalves = uint16_t __attribute__((vector_size(2 * kLanes)));

inline Lanes all(float value) {
  return value - Lanes{};
}

inline Lanes load(const float* values) {
  Lanes lanes;
  std::memcpy(&lanes, values, sizeof lanes);
  return lanes;
}

inline void store(float* values, Lanes lanes) {
  using Unaligned = float __attribute__((vector_size(4 * kLanes), aligned(4)));
  *reinterpret_cast<Unaligned*>(values) = lanes;
}

inline float* floats(Row row) {
  return static_cast<float*>(row.data);
}

inline Lanes load(Row row, int64_t at) {
  if (!row.is_bf16) return load(floats(row) + at);
  LaneHalves halves;
  std::memcpy(&halves, row.from(at).data, sizeof halves);
  return std::bit_cast<Lanes>(__builtin_convertvector(halves, LaneBits) << 16);
}

inline void store(Row row, int64_t at, Lanes lanes) {
  if (!row.is_bf16) {
    store(floats(row) + at, lanes);
    return;
  }
  const auto bits = std::bit_cast<LaneBits>(lanes);
  const LaneBits nearest_even = bits + 0x7FFF + ((bits >> 16) & 1);
  const LaneBits rounded =
      (bits & 0x7FFFFFFF) > 0x7F800000 ? bits | 0x400000 : nearest_even;  // NaN stays NaN
  const LaneHalves halves = __builtin_convertvector(rounded >> 16, LaneHalves);
  std::memcpy(row.from(at).data, &halves, sizeof halves);
}

inline void add_to(float* sums, Lanes lanes) {
  store(sums, load(sums) + lanes);
}

/// The task's row of partial sums, cleared; null if they are not wanted.
inline float* cleared_sums(Rows sums, const Task& task, int64_t width) {
  if (!sums.exists()) return nullptr;
  return static_cast<float*>(std::memset(sums[task.index].data, 0, width * sizeof(float)));
}

/// Of kLanes x kLanes values, each of whose columns goes to `write(column, lanes)`.
template <class Write>
void transpose_square(const float* source, int64_t source_stride, Write write) {
  using Half = float __attribute__((vector_size(2 * kLanes)));
  const auto joined = [&](int64_t row, int64_t column) {
    Half low;
    Half high;
    std::memcpy(&low, source + row * source_stride + column, sizeof low);
    std::memcpy(&high, source + (row + 4) * source_stride + column, sizeof high);
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  };
  const auto low = [](Lanes a, Lanes b) { return __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13); };
  const auto high = [](Lanes a, Lanes b) {
    return __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  };
  // With rows r and r + 4 side by side, no value has to leave its half of a register.
  for (int64_t column = 0; column < kLanes; column += 4) {
    const std::array rows = {joined(0, column), joined(1, column), joined(2, column), joined(3, column)};
    const std::array mixed = {low(rows[0], rows[2]), low(rows[1], rows[3]), high(rows[0], rows[2]),
                              high(rows[1], rows[3])};
    for (int64_t pair = 0; pair < 4; pair += 2) {
      write(column + pair, low(mixed[pair], mixed[pair + 1]));
      write(column + pair + 1, high(mixed[pair], mixed[pair + 1]));
    }
  }
}

inline void transpose_square(const float* source, int64_t source_stride, float* target,
                             int64_t target_stride) {
  transpose_square(source, source_stride,
                   [&](int64_t row, Lanes x) { store(target + row * target_stride, x); });
}

inline Lanes larger(Lanes a, Lanes b) {
  return a < b ? b : a;
}

/// Combines all lanes, into each of them.
template <class Combine>
Lanes folded(Lanes x, Combine combine) {
  x = combine(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
  return combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6));
}

inline float sum(Lanes x) {
  return folded(x, [](Lanes a, Lanes b) { return a + b; })[0];
}

using LaneSquare = std::array<Lanes, kLanes>;

/// Combines the lanes of each vector, into one lane each.
template <class Combine>
Lanes each_folded(const LaneSquare& x, Combine combine) {
  const auto pairs = [&](Lanes a, Lanes b) {
    return combine(__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14),
                   __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15));
  };
  const Lanes a = pairs(pairs(x[0], x[1]), pairs(x[2], x[3]));
  const Lanes b = pairs(pairs(x[4], x[5]), pairs(x[6], x[7]));
  return combine(__builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11),
                 __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15));
}

inline Lanes each_sum(const LaneSquare& x) {
  return each_folded(x, [](Lanes a, Lanes b) { return a + b; });
}

/// Calls `body` with these rows, in a copy of its own if all are fp32, so that its loops need not ask.
template <class Body, class... Operands>
void by_dtype(Body body, Operands... rows) {
  const auto as_fp32 = [](Rows some) {
    some.first.is_bf16 = false;
    return some;
  };
  (rows.first.is_bf16 || ...) ? body(rows...) : body(as_fp32(rows)...);
}

/// Exponents stop here, which keeps slow subnormal numbers out of what follows.
inline constexpr float kReach = 60;

/// What is not a number stays so.
inline Lanes bounded_exponent(Lanes x) {
  Lanes reach = all(kReach);
  Lanes opposite = -reach;
#ifdef __x86_64__
  asm("" : "+x"(reach), "+x"(opposite));  // against constants, compilers compare and blend
#endif
  return larger(reach < x ? reach : x, opposite);
}

/// e^x = 2^n e^r with |r| <= ln(2) / 2, where seven terms of the series are within 2e-7.
inline Lanes bounded_exponential(Lanes x) {
  constexpr float kRounder = 0x1.8p23F;    // adding it leaves the nearest whole number in the low bits
  constexpr float kLn2Head = 0x1.62ep-1F;  // so few bits that its multiples are exact
  constexpr float kLn2Tail = 0x1.0bfbe8p-15F;
  constexpr float kPerLn2 = 1 / (kLn2Head + kLn2Tail);

  const Lanes shifted = x * kPerLn2 + kRounder;
  const Lanes n = shifted - kRounder;
  const Lanes r = x - n * kLn2Head - n * kLn2Tail;
  const Lanes square = r * r;  // Estrin's scheme, whose steps wait less for each other
  const Lanes series = (1 + r) + square * ((0.5F + r * (1.F / 6)) +
                                           square * ((1.F / 24 + r * (1.F / 120)) + square * (1.F / 720)));
  const auto power = std::bit_cast<Lanes>((std::bit_cast<LaneBits>(shifted) + 127) << 23);
  return series * power;
}

/// For x <= 0. It is 0 beyond the reach.
inline Lanes exponential(Lanes x) {
  return x < -kReach ? Lanes{} : bounded_exponential(x);
}

}  // namespace calotype::kernels
