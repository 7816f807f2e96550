#pragma once

namespace calotype {

/// Starts libvips on first use. Safe from any thread.
void start_vips();

}  // namespace calotype
