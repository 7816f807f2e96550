#pragma once

#include <optional>

#include "core/data/sources/sample_index.h"
#include "core/media/clip.h"

namespace calotype {

/// A sample's picture, or its window's first. Throws UnusableFile if it is gone, or is no longer what the
/// scan saw. Thread-safe.
Picture read_picture(const SampleIndex& index, const Sample& sample, const DecodeOptions& options);

/// Streams the frames of a sample that is a window. Likewise.
void read_window(const SampleIndex& index, const Sample& sample, Colour background, const TakeFrames& take);

/// Its mask file as one channel (the red one), where white trains and black does not. Likewise.
std::optional<Image> read_mask(const SampleIndex& index, const Sample& sample, std::optional<Size> wanted);

/// One of its references. Likewise.
Image read_reference_of(const SampleIndex& index, const Sample& sample, const Reference& reference,
                        const DecodeOptions& options);

}  // namespace calotype
