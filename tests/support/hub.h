#pragma once

#include <gtest/gtest.h>

#include "core/base/paths.h"
#include "core/hub/model_files.h"
#include "core/hub/settings.h"

namespace calotype::test {

/// Found before main, since a Workspace moves the folder of caches.
inline const fs::path kUsersHubCache = HubSettings::from_environment().cache;

/// For tests of a real model, which is fetched into the user's own cache. They are skipped where it cannot be
/// had, except in CI.
class WithRealModel : public testing::Test {
 protected:
  static void fetch_or_skip(const std::string& name, fs::path& folder) {
    ::setenv("HF_HUB_CACHE", kUsersHubCache.c_str(), 1);
    try {
      folder = model_files(name);
    } catch (const std::runtime_error& error) {
      if (environment("CI") == "true") throw;
      GTEST_SKIP() << error.what();
    }
  }
};

class WithRealDinov2 : public WithRealModel {
 protected:
  void SetUp() override { fetch_or_skip("facebook/dinov2-small", dinov2_); }

  fs::path dinov2_;
};

}  // namespace calotype::test
