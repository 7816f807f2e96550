#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/base/image.h"

// Clips of Fashion-MNIST garments that cross a black square, and a judge of which way a clip moves.
namespace calotype::test {

/// Writes `count` clips (00000.mp4...) at 8 frames a second, and a still for every tenth (00000-still.png),
/// each with a caption: "a sneaker moving left", "a sneaker".
void make_moving_garments(const std::filesystem::path& folder, int64_t count, int side, int frames);

/// "left", "right", "up" or "down", by the centre of brightness. "none" if it covers less than a third of the
/// distance that a made clip of this size does.
std::string direction_between(const Image& first, const Image& last);

/// The same for a folder of frames: 000.png, 001.png...
std::string direction_in(const std::filesystem::path& folder);

}  // namespace calotype::test
