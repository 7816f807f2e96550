#include "core/encoders/tiling.h"

#include <algorithm>

namespace calotype {
namespace {

/// Line k of the E that overlap becomes (1 - k/E) of the neighbour's and k/E of the tile's own, in place.
void fade_in(const Tensor& tile, const Tensor& neighbour, int64_t axis, int64_t overlap) {
  const int64_t lines = std::min({overlap, tile.size(axis), neighbour.size(axis)});
  const Tensor own = tile.narrow(axis, 0, lines);
  const Tensor share = at::arange(lines, tile.options()) / lines;
  own.copy_(at::lerp(neighbour.narrow(axis, neighbour.size(axis) - lines, lines), own,
                     axis == -2 ? share.unsqueeze(1) : share));
}

}  // namespace

Tensor map_in_tiles(const Tensor& input, Tiling from, Tiling to,
                    const std::function<Tensor(const Tensor&)>& map) {
  if (std::max(input.size(-2), input.size(-1)) <= from.size) return map(input);
  Tensors bands;
  Tensors above;
  for (int64_t top = 0; top < input.size(-2); top += from.stride) {
    Tensors row;
    Tensors kept;
    for (int64_t left = 0; left < input.size(-1); left += from.stride) {
      const Tensor tile = map(input.slice(-2, top, top + from.size).slice(-1, left, left + from.size));
      if (!above.empty()) fade_in(tile, above[row.size()], -2, to.size - to.stride);
      if (!row.empty()) fade_in(tile, row.back(), -1, to.size - to.stride);
      row.push_back(tile);
      kept.push_back(tile.slice(-2, 0, to.stride).slice(-1, 0, to.stride));
    }
    bands.push_back(at::cat(kept, -1));
    above = std::move(row);
  }
  return at::cat(bands, -2);
}

}  // namespace calotype
