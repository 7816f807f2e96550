#pragma once

#include "core/base/random.h"

namespace calotype {

/// As RandomStream::fill_normal, but faster. Very rarely a value rounds the other way.
void fill_noise(RandomStream stream, std::span<float> values);

}  // namespace calotype
