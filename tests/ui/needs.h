#pragma once

#include <QTest>

#include "core/base/paths.h"

/// SKIP_WITHOUT of tests/support/needs.h, for a Qt test.
#define QSKIP_WITHOUT(obstacle)                                        \
  if (const auto lacking = (obstacle)) {                               \
    QVERIFY2(calotype::environment("CI") != "true", lacking->c_str()); \
    QSKIP(lacking->c_str());                                           \
  }
