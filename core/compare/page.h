#pragma once

#include "core/compare/grid.h"

namespace calotype {

/// Writes the grid as one HTML file that needs no other and no network. It holds no path of this machine. The
/// file appears whole or not at all.
void write_compare_page(const CompareGrid& grid, const fs::path& file);

}  // namespace calotype
