#include <numeric>
#include <set>

#include "core/base/random.h"
#include "tests/data/data_fixture.h"

namespace calotype::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::SizeIs;

using Batches = std::vector<std::vector<View>>;

const std::vector<Overrides> kLayouts = {
    {"data.layout=buckets"},
    {"data.layout=square", "train.accumulate=2"},
    {"data.layout=native", "data.extra_squares=[8, 16]"},
    {"data.layout=native", "data.pack_tokens=100", "data.batch_size=2", "train.accumulate=2"}};

Batches take_steps(const BatchPlan& plan, DataCursor& cursor, int64_t steps) {
  Batches all;
  for (; steps > 0; --steps) std::ranges::copy(plan.advance(cursor).batches, std::back_inserter(all));
  return all;
}

std::map<std::string, int> uses_in(const Pipeline& data, const Batches& batches) {
  std::map<std::string, int> uses;
  for (const auto& batch : batches) {
    for (const View view : batch) ++uses[data.dataset.name(data.views.sample_of(view))];
  }
  return uses;
}

using Plans = DataFixture;

TEST_F(Plans, AnEpochUsesEverySampleOnceInANewOrder) {
  add_pictures("", 23);
  for (const Overrides& layout : kLayouts) {
    const Pipeline data = open(layout);
    DataCursor cursor;
    const Batches first = take_steps(data.plan, cursor, data.plan.steps_in_epoch());
    EXPECT_EQ(cursor.epoch, 1);
    EXPECT_THAT(uses_in(data, first),
                testing::AllOf(SizeIs(23), Each(Pair(testing::_, data.views.per_sample()))));
    EXPECT_NE(take_steps(data.plan, cursor, data.plan.steps_in_epoch()), first);
    EXPECT_EQ(cursor.epoch, 2);
  }
}

TEST_F(Plans, ABatchComesFromOneBucket) {
  add_pictures("", 40);
  const Pipeline data = open();
  EXPECT_GT(data.views.sizes().size(), 3);
  DataCursor cursor;
  for (const auto& batch : take_steps(data.plan, cursor, 30)) {
    EXPECT_LE(batch.size(), 4);
    for (const View view : batch)
      EXPECT_EQ(data.views.framing(view).target, data.views.framing(batch[0]).target);
  }
}

TEST_F(Plans, FractionalRepeatsAreHonouredInEveryEpochAndForEverySample) {
  add_pictures("a/a", 8);
  add_pictures("b/b", 2);
  const Pipeline data =
      open({"data.path=", cat("data.sources=[{path: ", root.native(),
                              "/a, repeats: 0.25}, {path: ", root.native(), "/b, repeats: 2.5}]")});
  DataCursor cursor;
  Batches all;
  for (int epoch = 1; epoch <= 4; ++epoch) {
    const Batches batches = take_steps(data.plan, cursor, data.plan.steps_in_epoch(epoch));
    std::map<char, int> by_source;
    for (const auto& [name, uses] : uses_in(data, batches)) by_source[name[0]] += uses;
    EXPECT_THAT(by_source, ElementsAre(Pair('a', 2), Pair('b', 5)));
    all.insert(all.end(), batches.begin(), batches.end());
  }
  EXPECT_THAT(uses_in(data, all), SizeIs(10));
  for (const auto& [name, uses] : uses_in(data, all)) EXPECT_EQ(uses, name[0] == 'a' ? 1 : 10) << name;
}

TEST_F(Plans, ARestoredCursorGoesOnExactlyAndEndsAtTheSameStep) {
  add_pictures("1.5_a/", 11);
  add_pictures("0.3_b/", 6);
  for (const Overrides& layout : kLayouts) {
    const Pipeline data = open(layout);
    const Pipeline again = open(layout);
    DataCursor cursor;
    const int64_t total = data.plan.steps_until(cursor, 2.5);
    for (int64_t step = 0; step < total + 5; ++step, data.plan.advance(cursor)) {
      DataCursor unbroken = cursor;
      DataCursor restored = again.plan.restore(data.plan.store(cursor));
      ASSERT_EQ(step + again.plan.steps_until(restored, 2.5), total);
      ASSERT_EQ(take_steps(again.plan, restored, 6), take_steps(data.plan, unbroken, 6));
    }
  }
}

TEST_F(Plans, AChangedDatasetFinishesItsEpochWithWhatRemains) {
  add_pictures("old", 12);
  const Overrides layout = {"data.layout=native", "data.pack_tokens=64", "data.batch_size=1"};
  const Pipeline before = open(layout);
  DataCursor cursor;
  take_steps(before.plan, cursor, 2);
  const TensorMap stored = before.plan.store(cursor);
  auto remaining = uses_in(before, take_steps(before.plan, cursor, before.plan.steps_until(cursor, 1)));
  EXPECT_FALSE(before.plan.dataset_changed_since(stored));

  fs::remove(root / remaining.begin()->first);
  remaining.erase(remaining.begin());
  add_pictures("new", 3);
  const Pipeline after = open(layout);
  EXPECT_TRUE(after.plan.dataset_changed_since(stored));
  cursor = after.plan.restore(stored);
  EXPECT_EQ(uses_in(after, take_steps(after.plan, cursor, after.plan.steps_until(cursor, 1))), remaining);
  EXPECT_THAT(uses_in(after, take_steps(after.plan, cursor, after.plan.steps_in_epoch())), SizeIs(14));
}

TEST_F(Plans, HeldOutSamplesAreNeverTrainedOn) {
  add_pictures("", 20);
  const Pipeline data = open({"data.validation_fraction=0.25"});
  const auto held_out = uses_in(data, data.plan.validation_batches());
  EXPECT_THAT(held_out, SizeIs(5));
  DataCursor cursor;
  const auto trained = uses_in(data, take_steps(data.plan, cursor, 40));
  EXPECT_THAT(trained, SizeIs(15));
  for (const auto& [name, uses] : held_out) EXPECT_FALSE(trained.contains(name));
  EXPECT_EQ(open({"data.validation_fraction=0.25", "train.seed=7"}).plan.validation_batches(),
            data.plan.validation_batches());
}

TEST_F(Plans, APictureLongerThanAPackIsShrunkOrRefused) {
  add_pictures("", 1, Size{64, 16});
  const Pipeline data = open({"data.layout=native", "data.pack_tokens=16"});
  EXPECT_EQ(data.views.framing(0).target, (Size{32, 8}));
  EXPECT_EQ(data.views.shrunk_to_fit(), 1);
  EXPECT_THAT(refusal_of([&] { open({"data.layout=square", "data.pack_tokens=16"}); }),
              HasSubstr("data.pack_tokens is 16, but one picture takes 64 tokens"));
}

TEST_F(Plans, ClassesKeepTheNumbersThatAModelKnows) {
  add_pictures("dog/", 1);
  add_pictures("owl/", 1);
  Pipeline data = open();
  data.dataset.follow_classes({"cat", "fox"});
  EXPECT_EQ(data.dataset.label(0), 0);
  data.dataset.follow_classes({"cat", "dog", "owl"});
  EXPECT_EQ(data.dataset.label(0), 1);
  EXPECT_EQ(data.dataset.class_count(), 3);
}

TEST(Portions, RanksTakeEachExampleOnceAndAboutEqualTokens) {
  RandomStream random(0, "portions");
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<int64_t> tokens(1 + random.below(12));
    for (int64_t& count : tokens) count = 1 + static_cast<int64_t>(random.below(100));
    const auto ranks = 1 + static_cast<int64_t>(random.below(8));
    const int64_t fair = std::reduce(tokens.begin(), tokens.end()) / ranks;
    size_t next = 0;
    for (int64_t rank = 0; rank < ranks; ++rank) {
      const auto [first, last] = range_of_rank(tokens, rank, ranks);
      ASSERT_EQ(first, std::exchange(next, last));
      const auto own = std::span(tokens).subspan(first, last - first);
      EXPECT_LE(std::abs(std::reduce(own.begin(), own.end()) - fair), std::ranges::max(tokens));
    }
    EXPECT_EQ(next, tokens.size());
  }
}

}  // namespace
}  // namespace calotype::test
