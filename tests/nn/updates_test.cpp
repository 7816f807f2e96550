#include "core/nn/updates.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include <thread>

#include "core/nn/threads.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

/// The same values in any dtype. In fp64 they take the plain twins.
Tensors seeded_list(uint64_t seed, at::ScalarType dtype) {
  at::manual_seed(seed);
  Tensors list;
  for (const Shape& shape : std::vector<Shape>{{}, {7}, {3, 11}, {8192}, {131, 257}})
    list.push_back(at::randn(shape).to(dtype));
  return list;
}

/// Weights, their averages, moments, and the norm of the last gradient.
Tensors after_three_updates(at::ScalarType dtype, int threads) {
  const auto restore =
      c10::make_scope_exit([before = at::get_num_threads()] { at::set_num_threads(before); });
  at::set_num_threads(threads);
  AdamTensors adam = {.weights = seeded_list(1, dtype)};
  Tensors results = seeded_list(2, dtype);
  for (const Tensor& weight : adam.weights) {
    adam.means.push_back(at::zeros_like(weight));
    adam.square_means.push_back(at::zeros_like(weight));
    adam.updates.push_back(at::full({}, weight.dim(), at::kFloat));
  }
  for (const int step : {1, 2, 3}) {
    adam.gradients = seeded_list(10 + step, dtype);
    adamw_update(adam, {0.01, {0.9, 0.99}, 0.3, 1e-3, step == 2 ? std::optional(4.0) : std::nullopt});
    move_towards(results, adam.weights, 0.3 * step);
  }
  for (const Tensors& list : {adam.weights, adam.means, adam.square_means, adam.updates})
    results.insert(results.end(), list.begin(), list.end());
  results.push_back(joint_norm(adam.gradients));
  return results;
}

TEST(Updates, EqualTheirTwinsOnAnyNumberOfThreads) {
  const Tensors expected = after_three_updates(at::kDouble, 1);
  const Tensors alone = after_three_updates(at::kFloat, 1);
  const Tensors shared = after_three_updates(at::kFloat, 3);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(is_near(alone[i], expected[i], 1e-6 * expected[i].abs().max().item<double>())) << i;
    EXPECT_TRUE(alone[i].equal(shared[i])) << i;
  }
}

TEST(Updates, WithoutDecayALargeGradientIsForgottenAtOnce) {
  AdamTensors adam = {{at::zeros({9})}, {}, {at::zeros({9})}, {at::zeros({9})}, {at::zeros({})}};
  for (const double gradient : {1e3, 1e-6}) {
    adam.gradients = {at::full({9}, gradient)};
    adamw_update(adam, {.rate = 1, .epsilon = 1e-8});
  }
  EXPECT_TRUE(is_near(adam.weights[0], at::full({9}, -1 - 1 / 1.01), 1e-6));
}

TEST(Updates, AWholeShareGivesTheValueItself) {
  const Tensors averages = seeded_list(1, at::kFloat);
  const Tensors values = seeded_list(2, at::kFloat);
  move_towards(averages, values, 1);
  EXPECT_TRUE(averages.back().equal(values.back()));
}

TEST(Updates, TheNormShowsWhatIsNotFinite) {
  for (const float bad : {NAN, INFINITY}) {
    const Tensors gradients = seeded_list(1, at::kFloat);
    gradients.back()[100][3] = bad;
    EXPECT_FALSE(joint_norm(gradients).isfinite().item<bool>());
  }
}

TEST(Threads, EveryPartOfEveryTaskIsDoneOnce) {
  for (const auto& [threads, count, parts] :
       std::vector<std::array<int64_t, 3>>{{1, 3, 4}, {2, 0, 1}, {3, 100, 7}, {8, 3, 5}}) {
    SharedTasks tasks(threads, count, parts);
    std::vector<std::atomic<int>> visits(count * parts);
    const auto visit = [&, each = parts](int64_t task, int64_t first, int64_t end) {
      for (int64_t part = first; part < end; ++part) ++visits.at(task * each + part);
    };
    on_threads(threads, [&](int64_t thread) { tasks.work_through(thread, visit); });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count * parts);
  }
}

TEST(Threads, OneStartsOnItsOwnTasksAndThenHelps) {
  SharedTasks tasks(2, 4, 4);
  std::vector<Shape> turns;
  tasks.work_through(1,
                     [&](int64_t task, int64_t first, int64_t end) { turns.push_back({task, first, end}); });
  EXPECT_EQ(turns,
            (std::vector<Shape>{
                {2, 0, 4}, {3, 0, 2}, {3, 2, 3}, {3, 3, 4}, {0, 0, 4}, {1, 0, 2}, {1, 2, 3}, {1, 3, 4}}));
}

TEST(Threads, OneThatWorksAloneLimitsNoOther) {
  const auto restore =
      c10::make_scope_exit([before = at::get_num_threads()] { at::set_num_threads(before); });
  at::set_num_threads(3);
  std::vector<int> counts;
  std::jthread([&] {
    work_alone();
    counts.push_back(at::get_num_threads());
    std::jthread([&] { counts.push_back(at::get_num_threads()); }).join();
    work_with_team();
    counts.push_back(at::get_num_threads());
  }).join();
  EXPECT_EQ(counts, (std::vector{1, 3, 3}));
  EXPECT_EQ(at::get_num_threads(), 3);
}

}  // namespace
}  // namespace calotype::test
