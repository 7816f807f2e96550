#pragma once

#include <filesystem>
#include <string>

#include "core/base/image.h"

namespace calotype {

/// Whether the name ends in .png, .jpg, .jpeg or .webp, in either case.
bool is_writable_image_name(const std::filesystem::path& path);

/// The bytes of an image file, in the format that the name's extension gives.
std::string encode_image(const Image& image, const std::filesystem::path& name);

}  // namespace calotype
