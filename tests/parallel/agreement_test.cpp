// Real processes, which must train as one process does.
#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/media/picture.h"
#include "core/run/checkpoint_index.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;
using Overrides = std::vector<std::string>;
using Curve = std::map<std::string, double>;

Overrides joined(Overrides first, const Overrides& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Overrides on_ranks(int ranks, const std::string& mode) {
  return {cat("parallel.ranks=", ranks), "parallel.sharding=" + mode, "parallel.group_size=2",
          "parallel.bucket_megabytes=0.05"};
}

/// Every loss and gradient norm, by event, step and name. Later attempts win.
Curve curve_of(const SmallRun& small) {
  Curve curve;
  for (const char* type : {"step", "validation"}) {
    for (const Json& event : small.events(type)) {
      for (const auto& [name, value] : event["metrics"].items()) {
        if (name.starts_with("loss") || name == "grad_norm" || name == "pack_fill")
          curve[cat(type, " ", event["step"], " ", name)] = value;
      }
    }
  }
  return curve;
}

std::string grid_of(const SmallRun& small, int64_t step) {
  const Image grid =
      decode_picture(read_file(small.run.previews() / step_folder_name(step) / "grid.png")).colour;
  return {grid.pixels.begin(), grid.pixels.end()};
}

MATCHER(IsWithinALevel, "") {
  return std::abs(static_cast<uint8_t>(std::get<0>(arg)) - static_cast<uint8_t>(std::get<1>(arg))) <= 1;
}

/// What one process makes of some settings.
struct Alone {
  explicit Alone(const Overrides& given) : settings(given) {
    const SmallRun small;
    const Outcome outcome = small.train(settings);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    curve = curve_of(small);
    last_step = small.status().step;
    grid = grid_of(small, last_step);
  }

  void expect_alike(const SmallRun& small) const {
    const Curve actual = curve_of(small);
    ASSERT_EQ(actual.size(), curve.size());
    double largest = 0;
    for (const auto& [name, value] : curve) {
      EXPECT_NEAR(actual.at(name), value, 1e-4 * value) << name;
      largest = std::max(largest, std::abs(actual.at(name) / value - 1));
    }
    testing::Test::RecordProperty("largest_relative_difference", cat(largest));
    EXPECT_THAT(grid_of(small, last_step), testing::Pointwise(IsWithinALevel(), grid));
  }

  void expect_alike_with(const Overrides& changes) const {
    const SmallRun small;
    const Outcome outcome = small.train(joined(settings, changes));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(changes, testing::Contains(cat("parallel.ranks=", small.events("start").back()["ranks"])));
    expect_alike(small);
  }

  Overrides settings;
  Curve curve;
  int64_t last_step = 0;
  std::string grid;
};

/// Batches of 6 do not divide among 4 ranks, and an epoch ends in a short step.
const Alone& garments() {
  static const Alone alone({"train.steps=20", "data.batch_size=6", "train.accumulate=2",
                            "data.validation_fraction=0.1", "validation.every=10", "preview.every=10",
                            "checkpoint.every=7", "checkpoint.keep=0", "optimizer.clip_norm=0.3"});
  return alone;
}

class Modes : public testing::TestWithParam<std::tuple<int, const char*>> {};

INSTANTIATE_TEST_SUITE_P(
    , Modes, testing::Combine(testing::Values(1, 2, 4), testing::Values("none", "zero2", "zero3", "hybrid")),
    [](const auto& mode) { return cat(std::get<1>(mode.param), "_on_", std::get<0>(mode.param)); });

TEST_P(Modes, AgreeWithOneProcess) {
  garments().expect_alike_with(on_ranks(std::get<0>(GetParam()), std::get<1>(GetParam())));
}

TEST(Resuming, ACheckpointGoesOnUnderOtherRanksAndModes) {
  const Alone& alone = garments();
  const SmallRun small;
  const auto go_on_from = [&](int64_t step, const Overrides& ranks) {
    for (const int64_t saved : steps_in(small.run.checkpoints())) {
      if (saved > step) fs::remove_all(checkpoint_at(small.run, saved).path());
    }
    const Outcome outcome = small.train(joined(alone.settings, ranks));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(small.events("start").back()["step"], step);
    alone.expect_alike(small);
  };
  go_on_from(0, on_ranks(4, "zero3"));
  const std::string unbroken = small.weights_at(20);
  go_on_from(14, on_ranks(4, "zero3"));
  EXPECT_EQ(small.weights_at(20), unbroken);
  go_on_from(7, on_ranks(2, "zero2"));
  go_on_from(7, on_ranks(1, "none"));
  go_on_from(14, on_ranks(4, "hybrid"));
}

const std::string kTeacher = "method.teacher=" + source_path("tests/reference/nit/dinov2").string();

TEST(UnevenBatches, PacksAgreeWithAShardedTeacherAndRecomputation) {
  const Alone alone({"data.path=/usr/share/tuxpaint/stamps/food", "data.layout=native", "data.resolution=16",
                     "data.pack_tokens=48", "data.batch_size=1", "data.validation_fraction=0.1",
                     "validation.every=6", "preview.every=12", kTeacher});
  alone.expect_alike_with(
      joined(on_ranks(4, "hybrid"), {"parallel.parts=[teacher=zero3]", "train.recompute=true"}));
  alone.expect_alike_with(
      joined(on_ranks(2, "none"), {"parallel.parts=[predictor=zero3]", "method.cache_teacher=true"}));
}

TEST(UnevenBatches, FewerSamplesThanRanksAgreeThroughTheLatentCache) {
  const fs::path reference = source_path("tests/reference/nit");
  const Alone alone({"data.path=" + (reference / "data/images").string(), "data.max_samples=3",
                     "data.resolution=64", "model.autoencoder=" + (reference / "model/vae").string(),
                     "train.steps=6", "preview.every=6"});
  alone.expect_alike_with(on_ranks(4, "zero3"));
}

TEST(UnevenBatches, AFileThatGoesBadForOneRankIsSkippedByAll) {
  const SmallRun small;
  const fs::path data = small.workspace / "data";
  fs::copy(source_path("tests/reference/nit/data/images"), data, fs::copy_options::recursive);
  Process trainer(
      small.train_command(joined(on_ranks(2, "zero3"), {"data.path=" + data.string(), "data.batch_size=1",
                                                        "train.steps=100000", "checkpoint.every=0"})));
  ASSERT_TRUE(small.reaches_step(1));
  fs::recursive_directory_iterator picture(data);
  while (picture->path().extension() != ".png") ++picture;
  fs::remove(picture->path());
  ASSERT_TRUE(eventually([&] { return !small.events("skipped_file").empty(); }));
  EXPECT_TRUE(small.reaches_step(small.status().step + 10));
  EXPECT_EQ(small.control("stop").status, 0);
  EXPECT_EQ(trainer.wait().status, 0);
}

TEST(Controls, APauseLongerThanTheDeadlineIsNoHang) {
  const SmallRun small;
  Process trainer(small.train_command(
      joined(on_ranks(2, "zero3"), {"parallel.timeout=4", "train.steps=100000", "checkpoint.every=0"})));
  ASSERT_TRUE(small.reaches_step(1));
  ASSERT_EQ(small.control("pause").status, 0);
  const int64_t step = small.status().step;
  ::sleep(5);
  for (const char* command : {"preview", "save", "stop"})
    EXPECT_EQ(small.control(command).status, 0) << command;
  EXPECT_EQ(trainer.wait().status, 0);
  EXPECT_THAT(small.steps_of("preview"), testing::ElementsAre(step));
  EXPECT_EQ(checkpoint_at(small.run, step).find_damage(), std::nullopt);
}

TEST(Divergence, EndsAllRanksAndNamesSamplesOfEach) {
  const SmallRun small;
  const Outcome outcome =
      small.train(joined(on_ranks(2, "zero2"), {"optimizer.learning_rate=1e30", "parallel.restarts=2",
                                                "train.max_skipped_steps=2"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(small.status().reason, HasSubstr("These weights were not saved"));
  EXPECT_EQ(small.events("start").size(), 1U);
  EXPECT_EQ(small.events("skipped_step").at(0)["samples"].size(), 8U);
}

TEST(Settings, ThoseThatCannotWorkAreRefusedBeforeAnyStep) {
  const std::vector<std::pair<Overrides, std::string>> cases = {
      {{"parallel.parts=[zero3]"}, "parallel.parts holds 'zero3'. Write PART=MODE"},
      {{"parallel.parts=[teacher=zero3]"}, "the model's parts are ae, predictor"},
      {{"parallel.parts=[ae=zero3]"}, "cannot split the autoencoder"},
      {on_ranks(3, "hybrid"), "parallel.group_size is 2, which does not divide the 3 ranks"},
      {{"parallel.ranks=2", kTeacher, "method.cache_teacher=true", "parallel.parts=[teacher=zero3]"},
       "method.cache_teacher cannot go with a sharded teacher"}};
  for (const auto& [settings, message] : cases) {
    const SmallRun small;
    const Outcome outcome = small.train(settings);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(small.run.path()));
  }
}

TEST(Settings, RanksThatDifferAreRefused) {
  for (const std::string& difference : Overrides{
           "train.steps=13", "data.path=" + (fashion_mnist() / "train-images-idx3-ubyte.gz").string()}) {
    const SmallRun small;
    const auto as_rank = [&](int rank, const Overrides& settings) {
      return joined({"/usr/bin/env", cat("RANK=", rank), cat("LOCAL_RANK=", rank), "WORLD_SIZE=2",
                     "LOCAL_WORLD_SIZE=2", "CALOTYPE_MEETING_FILE=" + (small.workspace / "meeting").string()},
                    small.train_command(settings));
    };
    Process second(as_rank(1, {difference}));
    const Outcome first = Process(as_rank(0, {})).wait();
    EXPECT_EQ(first.status, 2);
    EXPECT_THAT(first.err,
                testing::AllOf(HasSubstr("Rank 1"), HasSubstr(difference.substr(0, difference.find('='))),
                               HasSubstr("for rank 0")));
    EXPECT_EQ(second.wait().status, 2);
  }
}

}  // namespace
}  // namespace calotype::test
