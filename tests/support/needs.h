#pragma once

#include "core/base/paths.h"

/// Ends a test, or its SetUp, if `obstacle` (an optional text) says what this machine lacks: as skipped, but
/// in CI as failed.
#define SKIP_WITHOUT(obstacle)                                     \
  if (const auto lacking = (obstacle)) {                           \
    if (calotype::environment("CI") == "true") FAIL() << *lacking; \
    GTEST_SKIP() << *lacking;                                      \
  }
