#include "core/data/layout/packing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/json.h"
#include "core/base/random.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

Json packing_cases(const char* name) {
  return read_json_file(source_path("tests/reference/nit/packing.json"))[name];
}

TEST(Packing, MatchesTheReference) {
  ASSERT_EQ(packing_cases("lpfhp").size(), 5);
  for (const Json& known : packing_cases("lpfhp")) {
    const auto lengths = known["lengths"].get<std::vector<int64_t>>();
    const std::vector<PackRecipe> recipes = plan_packs(lengths, known["max_len"], known["max_per_pack"]);
    Json found;
    for (const PackRecipe& recipe : recipes) {
      found["strategies"].push_back(recipe.lengths);
      found["counts"].push_back(recipe.count);
    }
    const Groups packs = fill_packs(lengths, recipes);
    for (size_t at = 0; at < packs.size(); ++at)
      found["packs"].push_back(std::vector(packs[at].begin(), packs[at].end()));
    for (const char* key : {"strategies", "counts", "packs"}) EXPECT_EQ(found[key], known[key]) << key;
  }
}

// The epochs' orders laid end to end make one stream, of which a step takes one pack for each process.
TEST(Packing, OrderMatchesTheReference) {
  ASSERT_EQ(packing_cases("order").size(), 4);
  for (const Json& known : packing_cases("order")) {
    const int64_t count = known["num_packs"];
    std::vector<uint32_t> order;
    for (int64_t step = known["resume_step"]; step < known["max_steps"]; ++step) {
      const int64_t place = step * known["world_size"].get<int64_t>() + known["rank"].get<int64_t>();
      order.push_back(pack_order(count, known["seed"], place / count)[place % count]);
    }
    EXPECT_EQ(Json(order), known["order"]);
  }
}

TEST(Packing, EverySequenceIsPackedOnceAndFits) {
  for (int trial = 0; trial < 200; ++trial) {
    RandomStream random(trial, "lengths");
    const auto capacity = static_cast<int64_t>(1 + random.below(100));
    const auto most = static_cast<int64_t>(1 + random.below(8));
    std::vector<int64_t> lengths(1 + random.below(200));
    for (int64_t& length : lengths) length = static_cast<int64_t>(1 + random.below(capacity));
    const Groups packs = fill_packs(lengths, plan_packs(lengths, capacity, most));
    std::vector<int> uses(lengths.size());
    for (size_t pack = 0; pack < packs.size(); ++pack) {
      int64_t filled = 0;
      for (const uint32_t member : packs[pack]) {
        filled += lengths[member];
        ++uses[member];
      }
      ASSERT_LE(filled, capacity);
      ASSERT_LE(packs[pack].size(), most);
    }
    ASSERT_THAT(uses, testing::Each(1));
  }
}

}  // namespace
}  // namespace calotype::test
