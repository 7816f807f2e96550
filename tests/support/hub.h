#pragma once

#include <gtest/gtest.h>

#include "core/base/paths.h"
#include "core/hub/model_files.h"
#include "core/hub/settings.h"

namespace calotype::test {

/// Found before main, since a Workspace moves the folder of caches.
inline const fs::path kUsersHubCache = HubSettings::from_environment().cache;

/// For tests of the real facebook/dinov2-small, which is fetched into the user's own cache. They are skipped
/// where it cannot be had, except in CI.
class WithRealDinov2 : public testing::Test {
 protected:
  void SetUp() override {
    ::setenv("HF_HUB_CACHE", kUsersHubCache.c_str(), 1);
    try {
      dinov2_ = model_files("facebook/dinov2-small");
    } catch (const std::runtime_error& error) {
      if (environment("CI") == "true") throw;
      GTEST_SKIP() << error.what();
    }
  }

  fs::path dinov2_;
};

}  // namespace calotype::test
