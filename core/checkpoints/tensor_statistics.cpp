#include "core/checkpoints/tensor_statistics.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

namespace calotype {
namespace {

constexpr size_t kPieceValues = size_t{1} << 16;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The value of every pattern of a float of up to 16 bits. E4M3 has no infinities: its top exponent holds
/// numbers, but for one NaN.
std::vector<double> float_table(int exponent_bits, int fraction_bits, bool has_infinities) {
  const int top = (1 << exponent_bits) - 1;
  const int unit = 1 << fraction_bits;
  std::vector<double> table(size_t{2} << (exponent_bits + fraction_bits));
  for (int bits = 0; bits < std::ssize(table) / 2; ++bits) {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits % unit;
    double value = std::ldexp(exponent > 0 ? unit + fraction : fraction,
                              std::max(exponent, 1) - top / 2 - fraction_bits);
    if (exponent == top && has_infinities) value = fraction == 0 ? kInfinity : kNan;
    if (exponent == top && fraction == unit - 1) value = kNan;
    table[bits] = value;
    table[bits + table.size() / 2] = -value;
  }
  return table;
}

template <class Stored>
void widen(std::string_view bytes, std::span<double> values) {
  const char* next = bytes.data();
  for (double& value : values) {
    Stored stored;
    std::memcpy(&stored, next, sizeof stored);
    value = static_cast<double>(stored);
    next += sizeof stored;
  }
}

template <class Bits, int ExponentBits, bool HasInfinities = true>
void widen_float(std::string_view bytes, std::span<double> values) {
  static const std::vector<double> table =
      float_table(ExponentBits, 8 * static_cast<int>(sizeof(Bits)) - 1 - ExponentBits, HasInfinities);
  widen<Bits>(bytes, values);
  for (double& value : values) value = table[static_cast<size_t>(value)];
}

void decode(DType type, std::string_view bytes, std::span<double> values) {
  switch (type) {
    case DType::F64:
      return widen<double>(bytes, values);
    case DType::F32:
      return widen<float>(bytes, values);
    case DType::F16:
      return widen_float<uint16_t, 5>(bytes, values);
    case DType::BF16:
      return widen_float<uint16_t, 8>(bytes, values);
    case DType::F8E4M3:
      return widen_float<uint8_t, 4, false>(bytes, values);
    case DType::F8E5M2:
      return widen_float<uint8_t, 5>(bytes, values);
    case DType::I64:
      return widen<int64_t>(bytes, values);
    case DType::I32:
      return widen<int32_t>(bytes, values);
    case DType::I16:
      return widen<int16_t>(bytes, values);
    case DType::I8:
      return widen<int8_t>(bytes, values);
    case DType::U64:
      return widen<uint64_t>(bytes, values);
    case DType::U32:
      return widen<uint32_t>(bytes, values);
    case DType::U16:
      return widen<uint16_t>(bytes, values);
    case DType::U8:
    case DType::Bool:
      return widen<uint8_t>(bytes, values);
  }
}

template <class Visit>
void for_each_finite(const StoredTensor& tensor, const Visit& visit) {
  const size_t size = element_size(tensor.dtype);
  std::vector<double> values;
  for (size_t at = 0; at < tensor.bytes.size(); at += kPieceValues * size) {
    const std::string_view piece = tensor.bytes.substr(at, kPieceValues * size);
    values.resize(piece.size() / size);
    decode(tensor.dtype, piece, values);
    if (tensor.file && !tensor.buffer) tensor.file->release(piece);
    for (const double value : values) {
      if (std::isfinite(value)) visit(value);
    }
  }
}

}  // namespace

Json TensorStatistics::to_json() const {
  const auto figure = [&](double value) { return finite > 0 ? Json(value) : Json(); };
  return {{"min", figure(min)},       {"max", figure(max)}, {"mean", figure(mean)},
          {"std", figure(deviation)}, {"zeros", zeros},     {"non_finite", non_finite},
          {"histogram", histogram}};
}

TensorStatistics measure_tensor(const StoredTensor& tensor) {
  constexpr auto kBins = static_cast<double>(TensorStatistics::kBins);
  TensorStatistics found{
      .min = kInfinity, .max = -kInfinity, .histogram = std::vector<int64_t>(TensorStatistics::kBins)};
  double sum = 0;
  for_each_finite(tensor, [&](double value) {
    ++found.finite;
    found.zeros += value == 0 ? 1 : 0;
    found.min = std::min(found.min, value);
    found.max = std::max(found.max, value);
    sum += value;
  });
  found.non_finite = static_cast<int64_t>(tensor.bytes.size() / element_size(tensor.dtype)) - found.finite;
  if (found.finite == 0) return found;

  found.mean = sum / static_cast<double>(found.finite);
  const double half_range = found.max / 2 - found.min / 2;  // the whole may overflow
  double squares = 0;
  for_each_finite(tensor, [&](double value) {
    squares += (value - found.mean) * (value - found.mean);
    const double place = half_range > 0 ? (value / 2 - found.min / 2) / half_range : 0.5;
    ++found.histogram[static_cast<size_t>(std::min(place * kBins, kBins - 1))];
  });
  found.deviation = std::sqrt(squares / static_cast<double>(found.finite));
  return found;
}

}  // namespace calotype
