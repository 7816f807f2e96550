#pragma once

#include "core/base/image.h"
#include "core/data/dataset.h"
#include "core/encoders/autoencoder.h"

// Pictures that an edit starts from.
namespace calotype::flux2 {

/// The size to which a reference is to be scaled, with Lanczos: its own, up to an area of 1024 x 1024. Throws
/// InputError, naming `source`, for one that is too small or too narrow.
PictureSize reference_size(PictureSize picture, const std::string& source);

/// Crops the middle of a picture of that size to whole tokens, and encodes it. -> [1, C, h, w]
Tensor encode_reference(const Image& picture, const Autoencoder& autoencoder);

}  // namespace calotype::flux2
