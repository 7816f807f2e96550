#include "core/encoders/hbq.h"

#include <cmath>

namespace calotype {
namespace {

double half_of_levels(int64_t rounds) {
  return std::ldexp(1.0, static_cast<int>(rounds - 1));
}

/// Scaling by a power of two is exact, where adding 1 first would round values next to a threshold onto it.
Tensor level_indices(const Tensor& latents, int64_t rounds) {
  const double half = half_of_levels(rounds);
  const Tensor above_middle = at::ceil(latents.detach().to(at::kFloat).nan_to_num() * half);
  return (above_middle + (half - 1)).clamp(0, 2 * half - 1).to(at::kLong);
}

Tensor level_values(const Tensor& indices, int64_t rounds) {
  return (indices.to(at::kFloat) + 0.5) / half_of_levels(rounds) - 1;
}

/// [M, 1, ...], for bits [n, M, d, ...]: where each round's bit stands in an index.
Tensor places_of_rounds(int64_t rounds, const Tensor& like) {
  Shape shape(like.dim(), 1);
  shape[0] = rounds;
  return at::arange(rounds - 1, -1, -1, like.options().dtype(at::kLong)).view(shape);
}

}  // namespace

Tensor Hbq::digits_of(const Tensor& latents) const {
  Tensor indices = level_indices(latents, rounds);
  if (kind == Digits::Index) return indices;
  return indices.unsqueeze(1)
      .bitwise_right_shift(places_of_rounds(rounds, indices))
      .bitwise_and(1)
      .flatten(1, 2);
}

Tensor Hbq::latents_of(const Tensor& digits) const {
  if (kind == Digits::Index) return level_values(digits, rounds);
  const Tensor bits = digits.to(at::kLong).unflatten(1, {rounds, -1});
  return level_values(bits.bitwise_left_shift(places_of_rounds(rounds, digits)).sum(1), rounds);
}

Tensor Hbq::straight_through(const Tensor& latents) const {
  return level_values(level_indices(latents, rounds), rounds) + (latents - latents.detach());
}

Tensor pack_bits(const Tensor& bits) {
  const Tensor rows =
      at::constant_pad_nd(bits.flatten().to(at::kLong), {0, (8 - bits.numel() % 8) % 8}).view({-1, 8});
  return rows.bitwise_left_shift(at::arange(7, -1, -1, rows.options())).sum(1).to(at::kByte);
}

Tensor unpack_bits(const Tensor& bytes, const Shape& shape) {
  const Tensor rows = bytes.to(at::kLong).unsqueeze(1);
  const Tensor bits = rows.bitwise_right_shift(at::arange(7, -1, -1, rows.options())).bitwise_and(1);
  return bits.flatten().narrow(0, 0, element_count(shape).value()).view(shape);
}

}  // namespace calotype
