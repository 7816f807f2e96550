#include <gtest/gtest.h>

#include "core/compare/cell_cache.h"
#include "tests/support/workspace.h"

namespace calotype::test {

TEST(CellCache, DropsTheLongestUnusedButNeverWhatIsInUse) {
  const Workspace workspace;
  const auto hours_ago = [](int hours) {
    return fs::file_time_type::clock::now() - std::chrono::hours(hours);
  };
  CellCache earlier(10'000);
  std::vector<fs::path> entries;
  for (int key = 0; key < 4; ++key) {
    CellCache::store(entries.emplace_back(earlier.entry(key)),
                     [](const fs::path& folder) { write_file(folder / "cell", std::string(1000, 'x')); });
    fs::last_write_time(entries.back(), hours_ago(10 - key));
  }
  const StagedFolder abandoned(earlier.entry("cancelled"));
  const StagedFolder live(earlier.entry("being drawn"));
  fs::last_write_time(abandoned.path(), hours_ago(2));
  const auto held = [&] {
    std::string marks;
    for (const fs::path& entry : entries) marks += fs::exists(entry) ? 'x' : '-';
    return marks;
  };

  EXPECT_EQ(CellCache(10'000).entry(0), entries[0]);
  CellCache(2500).trim();
  EXPECT_EQ(held(), "x--x");
  EXPECT_FALSE(fs::exists(abandoned.path()));
  EXPECT_TRUE(fs::exists(live.path()));

  CellCache tight(1);
  tight.entry(3);
  tight.trim();
  EXPECT_EQ(held(), "---x");
}

}  // namespace calotype::test
