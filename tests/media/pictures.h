#pragma once

#include <string>
#include <vector>

#include "core/base/image.h"
#include "core/media/media_file.h"

namespace calotype::test {

/// Smooth colours with no symmetry, which differ by `variant`.
Image gradient(int width, int height, int variant = 0);
std::string png_of(const Image& image);
Image read_image(const fs::path& path);

/// 256 if the shapes differ.
int largest_difference(const Image& a, const Image& b);
/// The same for two picture files.
int levels_between(const fs::path& first, const fs::path& second);
double mean_difference(const Image& a, const Image& b);

/// Runs another maker's program, such as ImageMagick's `convert`, `ffmpeg` or `tar`. Throws if it fails.
void run_tool(std::vector<std::string> command);

/// The reason of the UnusableFile that `action` throws, or "(usable)".
template <class Action>
std::string reason_of(const Action& action) {
  try {
    action();
  } catch (const UnusableFile& error) {
    return error.what();
  }
  return "(usable)";
}

}  // namespace calotype::test
