#include "core/media/picture.h"
#include "core/run/preview_index.h"
#include "tests/adapters/klein_run.h"

namespace calotype::test {
namespace {

class Dopsd : public KleinRun {
 protected:
  /// The teacher moves fast, so that one that is lost or left behind shows in the losses.
  const Words dopsd = {"method.name=dopsd", "method.rollout_steps=2", "method.teacher_warmup_steps=1",
                       "method.teacher_warmup_decay=0.3", "method.teacher_decay=0.6"};
};

class ShardedDopsd : public Dopsd, public testing::WithParamInterface<std::pair<const char*, int>> {};

INSTANTIATE_TEST_SUITE_P(, ShardedDopsd,
                         testing::Values(std::pair("zero3", 2), std::pair("zero2", 2),
                                         std::pair("hybrid", 4)),
                         [](const auto& mode) { return std::string(mode.param.first); });

TEST_P(ShardedDopsd, MatchesOneRankAndResumesBothAdaptersExactly) {
  const auto [mode, ranks] = GetParam();
  const Words settings = dopsd + Words{"train.recompute=true"};
  static const Curve alone = [&] {
    EXPECT_TRUE(succeeds(train(settings)));
    return curve();
  }();
  EXPECT_TRUE(alone.contains("4 loss_step_2"));

  use_run("sharded");
  const Words sharded = settings + Words{cat("parallel.ranks=", ranks), cat("parallel.sharding=", mode),
                                         "parallel.group_size=2"};
  ASSERT_TRUE(succeeds(train(sharded)));
  EXPECT_EQ(events("start").back()["ranks"], ranks);
  expect_curve(alone);
  EXPECT_THAT(checkpoint_at(run, 2).roles(), testing::UnorderedElementsAre("lora", "teacher"));
  EXPECT_NE(hash_stored(tensors_at(2, "teacher")), hash_stored(tensors_at(2, "lora")));
  EXPECT_NE(hash_stored(tensors_at(2, "teacher")), hash_stored(tensors_at(4, "teacher")));
  expect_exact_resume(sharded);
}

TEST_F(Dopsd, AMissingTeacherStartsFromTheStudentWithAWarning) {
  ASSERT_TRUE(succeeds(train(dopsd + Words{"train.steps=2"})));
  const CheckpointFolder checkpoint = checkpoint_at(run, 2);
  fs::remove(checkpoint.weights_file("teacher"));
  fs::remove(checkpoint.manifest_file());
  checkpoint.write_manifest(2);
  const Outcome outcome = train(dopsd + Words{"train.steps=3", "method.teacher_decay=1"});
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_THAT(outcome.err, testing::ContainsRegex("warning: .*no teacher.*from the student"));
  EXPECT_EQ(hash_stored(tensors_at(3, "teacher")), hash_stored(tensors_at(2, "lora")));
}

TEST_F(Dopsd, PreviewsShowTheTeacherBesideTheStudent) {
  const Outcome outcome =
      train(dopsd + Words{"train.steps=1", "preview.every=1", "preview.trajectory_frames=2",
                          "preview.steps=2", "preview.prompts=[0 private things, a fox]"});
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_THAT(outcome.err, HasSubstr("no preview for 'a fox'"));
  for (const int64_t step : {0, 1}) {
    const fs::path folder = preview_folder(run, step);
    const PreviewIndex index = PreviewIndex::read(folder).value();
    ASSERT_EQ(index.samples.size(), 2U);
    const PreviewSample& taught = index.samples[0];
    const auto width_of = [&](const std::string& file) {
      return decode_picture(read_file(folder / file)).colour.width;
    };
    EXPECT_GT(levels_between(folder / taught.file, folder / taught.teacher_file), 2);
    EXPECT_EQ(width_of(taught.teacher_state_strip), width_of(taught.state_strip));
    EXPECT_EQ(width_of(taught.teacher_estimate_strip), 2 * width_of(taught.teacher_file));
    EXPECT_GT(width_of(taught.reference_file), 0);
    EXPECT_EQ(index.samples[1].teacher_file, "");
  }
}

}  // namespace
}  // namespace calotype::test
