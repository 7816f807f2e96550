#pragma once

#include <functional>

#include "core/nn/module.h"

namespace calotype {

/// Squares of `size` that start every `stride`, so that neighbours overlap.
struct Tiling {
  int64_t size = 0;
  int64_t stride = 0;
};

/// Applies `map` to [..., H, W] a tile at a time, which bounds its memory, and fades each result in over its
/// neighbours above and to the left. `from` and `to` are the same tiling in the input's and the output's
/// cells. An input within one tile is mapped whole.
Tensor map_in_tiles(const Tensor& input, Tiling from, Tiling to,
                    const std::function<Tensor(const Tensor&)>& map);

}  // namespace calotype
