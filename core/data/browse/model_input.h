#pragma once

#include <cstdint>

#include "core/base/json.h"

namespace calotype {

/// All that a model decides of how samples look. A run's `start` event holds it, so that its data can be
/// shown without the model.
struct ModelInput {
  int64_t unit = 1;  ///< see Views
  int64_t frame_stride = 0;
  int channels = 3;
  bool reads_captions = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelInput, unit, frame_stride, channels, reads_captions)

}  // namespace calotype
