#pragma once

#include <string>

namespace vips {
class VImage;
}

namespace calotype {

/// Starts libvips on first use. Safe from any thread.
void start_vips();

/// The bytes of a file in `format`, an extension with any options: ".png[strip]".
std::string saved_bytes(const vips::VImage& image, const char* format);

}  // namespace calotype
