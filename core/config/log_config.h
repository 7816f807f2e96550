#pragma once

#include "core/config/schema.h"

namespace calotype {

/// The `log` section. Its help texts are in config.cpp.
struct LogConfig {
  bool tensorboard = false;
};

void describe(Binder& binder, LogConfig& log);

}  // namespace calotype
