#include <gtest/gtest.h>

#include <algorithm>

#include "core/base/random.h"
#include "core/curves/run_history.h"

namespace calotype {
namespace {

TEST(StepSeries, ThinsToTheExtremesOfEachColumnAlsoAfterCuts) {
  RandomStream random(0, "curve");
  StepSeries series;
  int64_t step = 0;
  for (int round = 0; round < 12; ++round) {
    for (uint64_t left = 2000 + random.below(6000); left > 0; --left)
      series.add(step += 1 + static_cast<int64_t>(random.below(1 + round % 3)), random.uniform());
    series.cut_above(step -= static_cast<int64_t>(random.below(1500)));

    const auto last = static_cast<double>(step);
    const std::vector<double> edges =
        even_edges(0.3 * random.uniform() * last, (1 - 0.3 * random.uniform()) * last, 1 + 3 * round);
    const Curve all = series.points();
    const auto first_from = [&](double edge) {
      return std::ranges::lower_bound(all, edge, {}, &CurvePoint::step);
    };
    Curve expected{first_from(edges.front())[-1]};
    for (size_t edge = 1; edge < edges.size(); ++edge) {
      const auto [low, high] = std::ranges::minmax_element(first_from(edges[edge - 1]),
                                                           first_from(edges[edge]), {}, &CurvePoint::value);
      expected.insert(expected.end(), {*std::min(low, high), *std::max(low, high)});
    }
    expected.push_back(*first_from(edges.back()));
    ASSERT_EQ(series.thinned(edges), expected) << round;
  }
}

TEST(StepSeries, KeepsEverySpikeAndEveryPointThatHasRoom) {
  RandomStream random(0, "curve");
  StepSeries series;
  for (int step = 1; step <= 100'000; ++step) series.add(step, step % 9973 == 0 ? 50.0 : random.uniform());
  const Curve thin = series.thinned(even_edges(0, 100'000, 200));
  EXPECT_LE(thin.size(), 402U);
  EXPECT_EQ(std::ranges::count(thin, 50.0, &CurvePoint::value), 10);
  const Curve all = series.points();
  EXPECT_EQ(series.thinned(even_edges(10, 20, 200)), Curve(all.begin() + 8, all.begin() + 21));
}

TEST(SmoothedSeries, HasNoStartUpBias) {
  StepSeries raw;
  SmoothedSeries smoothed(0.5);
  for (const auto& [step, value] : {std::pair(1, 4), std::pair(2, 1)}) {
    raw.add(step, value);
    smoothed.extend(raw);
  }
  EXPECT_EQ(smoothed.series().points(), Curve({{1, 4}, {2, (0.5 * 4 + 1) / 1.5}}));

  raw = {};
  for (const auto& [step, value] : {std::pair(1, 8), std::pair(2, 0), std::pair(3, 1)}) raw.add(step, value);
  SmoothedSeries geometric(0.5, MeanKind::Geometric);
  geometric.extend(raw);
  EXPECT_DOUBLE_EQ(geometric.series()[2].value, 2);
}

TEST(ValueRange, IsNotFlattenedByOneHugeSpike) {
  Curve curve(100, {0, 2});
  curve[0].value = 3e8;
  EXPECT_EQ(value_range({curve}, 5), std::pair(2.0, 10.0));
  EXPECT_EQ(value_range({curve}, 0), std::pair(2.0, 3e8));
}

TEST(RunHistory, CountsOnlyTheTimeOfTheStepsThatCount) {
  using enum RunEvent::Kind;
  EventBatch batch;
  const auto add = [&](RunEvent::Kind kind, int64_t step, double time) {
    batch.add({.kind = kind,
               .step = step,
               .time = time,
               .samples_seen = 8.0 * static_cast<double>(step),
               .metrics = {{"loss", time}}});
  };
  add(Start, 0, 100);
  add(Step, 1, 102);
  add(Wake, 0, 500);  // from a pause
  add(Step, 2, 503);
  add(Checkpoint, 2, 504);
  add(Step, 3, 510);
  add(Checkpoint, 3, 511);  // which is damaged
  add(Start, 2, 9000);
  add(Step, 3, 9004);
  add(Step, 4, 8000);  // the clock was set back
  RunHistory history;
  history.add(batch);

  EXPECT_EQ(history.thinned(history.metric("loss").curve, CurveAxis::Time, 0, 10, 100),
            Curve({{2, 102}, {5, 503}, {9, 9004}, {9, 8000}}));
  EXPECT_EQ(history.step_at(CurveAxis::Time, 4), 2);
  EXPECT_EQ(history.position(CurveAxis::Samples, 3), 24);
  EXPECT_EQ(history.step_at(CurveAxis::Samples, 1e9), 4);
  EXPECT_EQ(history.checkpoints(), std::vector<int64_t>{2});
  EXPECT_EQ(history.resumes(), std::vector<int64_t>{2});
  EXPECT_EQ(history.spaced({1, 2, 3, 4}, CurveAxis::Samples, 10, 40, 3), std::vector<double>({16, 32}));
}

TEST(NoiseMap, PoolsEverySampleAndPartsExactlyAtACheckpoint) {
  NoiseMap map;
  constexpr int64_t kSaved = 150'001;
  for (int64_t step = 1; step <= 200'000; ++step) {
    map.add(step, std::vector<LossBin>{{static_cast<double>(step), 1}, {}});
    if (step == kSaved) map.close_column();
  }
  EXPECT_LT(map.columns().size(), 25'000U);
  map.cut_above(kSaved);
  const std::vector<NoiseColumn> pooled = map.pooled(0, kSaved, 100);
  EXPECT_LE(pooled.size(), 101U);
  LossBin total;
  for (const NoiseColumn& column : pooled)
    total = {total.sum + column.bins[0].sum, total.count + column.bins[0].count};
  EXPECT_EQ(total, LossBin({0.5 * kSaved * (kSaved + 1), kSaved}));
  EXPECT_EQ(map.starts()[0].mean(), 8.5);
  EXPECT_EQ(map.starts()[1].count, 0);
}

}  // namespace
}  // namespace calotype
