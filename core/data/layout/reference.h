#pragma once

#include <cstdint>
#include <string>

#include "core/data/layout/framing.h"
#include "core/media/media_file.h"

// FLUX.2's preparation of the pictures that an edit starts from.
namespace calotype {

inline constexpr int64_t kLargestReferenceArea = 1024 * 1024;

/// Why a picture of this size cannot be a reference: an aspect ratio over 8, or a side under 4 * `unit`.
/// Empty if it can. A `unit` of 0 tests only the shape.
std::string reference_problem(Size picture, int unit);

/// A picture over `most_area` shrinks to it by Lanczos' filter, with its sides truncated. It is then cropped
/// to multiples of `unit`.
Framing reference_framing(Size picture, int unit, int64_t most_area);

/// Applies reference_framing, cropping at the centre. Throws UnusableFile with the reference_problem.
Image prepare_reference(const Image& picture, int unit, int64_t most_area = kLargestReferenceArea);

/// Decodes and prepares a picture file. Transparency is laid on white. Throws InputError, naming the file.
Image read_reference(const fs::path& path, int unit, int channels);

/// Decodes a picture file, and no more. Transparency is laid on white. Throws InputError, naming the file.
Image read_still(const fs::path& path, int channels);

}  // namespace calotype
