// Faults that real data cannot cause on demand. The rest of the trainer is tested through `calotype`, in
// tests/cli.
#include "core/train/trainer.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "core/config/loader.h"
#include "core/families/registry.h"
#include "core/media/image_writer.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Sabotage = std::function<void(Batch&, int64_t step)>;

/// The real method, given batches that were tampered with.
class SabotagedMethod : public TrainingMethod {
 public:
  SabotagedMethod(std::unique_ptr<TrainingMethod> real, Sabotage sabotage, bool repeats)
      : real_(std::move(real)), sabotage_(std::move(sabotage)), repeats_(repeats) {}

  bool repeats_skipped_steps() const override { return repeats_; }
  int64_t weight_of(const Batch& batch) const override { return real_->weight_of(batch); }
  void accumulate(const Batch& batch, StepContext& context) override {
    Batch changed = batch;
    sabotage_(changed, context.step());
    real_->accumulate(changed, context);
  }

 private:
  std::unique_ptr<TrainingMethod> real_;
  Sabotage sabotage_;
  bool repeats_;
};

class TrainerFaults : public testing::Test, protected SmallRun {
 protected:
  Verdict train_with(const Sabotage& sabotage, const std::vector<std::string>& overrides,
                     bool repeats = false) {
    create_folders(run.path());
    Reporter reporter(run);
    Job job(load_config(config, overrides, all_families().catalog), all_families(), run);
    job.load();
    job.learner = std::make_unique<Learner>(
        *job.model,
        std::make_unique<SabotagedMethod>(job.model->make_method(job.settings, {}), sabotage, repeats),
        OptimizerConfig{}, EmaConfig{});
    Trainer trainer(job, reporter, encode_image);
    trainer.begin();
    return trainer.run();
  }

  Sabotage poison_steps(const std::set<int64_t>& steps) {
    return [this, steps](Batch& batch, int64_t step) {
      if (!steps.contains(step)) return;
      batch.examples[3].latent = batch.examples[3].latent * NAN;
      poisoned = batch.examples[3].name;
    };
  }

  std::string poisoned;
};

TEST_F(TrainerFaults, ABadSampleCostsOneStepAndIsNamed) {
  ASSERT_EQ(train_with(poison_steps({2, 3, 5, 6}), {"train.steps=6", "train.max_skipped_steps=3",
                                                    "checkpoint.every=1", "checkpoint.keep=0"})
                .cause,
            "");
  EXPECT_THAT(steps_of("step"), ElementsAre(1, 4));
  EXPECT_THAT(steps_of("skipped_step"), ElementsAre(2, 3, 5, 6));
  const Json skipped = events("skipped_step").back();
  EXPECT_EQ(skipped["samples"][3], poisoned);
  EXPECT_TRUE(skipped["metrics"]["loss"].is_null());
  EXPECT_THAT(read_file(run.log_file()),
              HasSubstr("Skipped step 6: the loss is not finite. Samples: " + poisoned + "\n"));
  EXPECT_EQ(weights_at(3), weights_at(1));
  EXPECT_NE(weights_at(4), weights_at(3));
  EXPECT_EQ(weights_at(6), weights_at(4));
}

TEST_F(TrainerFaults, AMethodCanRepeatASkippedStepAlsoAfterResuming) {
  std::vector<int64_t> seen;
  const Sabotage spoil_the_second = [&](Batch& batch, int64_t step) {
    if (!at::GradMode::is_enabled()) return;
    seen.push_back(step);
    if (seen.size() == 2) batch.examples[0].latent = batch.examples[0].latent * NAN;
  };
  ASSERT_EQ(train_with(spoil_the_second, {"train.steps=3"}, /*repeats=*/true).cause, "");
  ASSERT_EQ(train_with(spoil_the_second, {"train.steps=5"}, /*repeats=*/true).cause, "");
  EXPECT_THAT(seen, ElementsAre(1, 2, 2, 3, 4));
  EXPECT_THAT(steps_of("step"), ElementsAre(1, 3, 4, 5));
}

TEST_F(TrainerFaults, SeveralBadStepsInARowFailTheRun) {
  const Verdict verdict =
      train_with(poison_steps({3, 4, 5}), {"train.max_skipped_steps=3", "checkpoint.every=2"});
  EXPECT_EQ(verdict.exit_status, kExitFailure);
  EXPECT_TRUE(verdict.is_final);
  EXPECT_THAT(verdict.cause, HasSubstr("The last 3 steps had to be skipped"));
  EXPECT_THAT(steps_of("step"), ElementsAre(1, 2));
}

TEST_F(TrainerFaults, OneValueThatIsNotFiniteMakesTheStateUnsound) {
  Job job(load_config(config, {}, all_families().catalog), all_families(), run);
  job.load();
  const Tensor values =
      job.model->part(kPredictor).module->parameters().front().parameter->value.detach().view(-1);
  for (const int64_t at : {int64_t{0}, values.numel() / 2, values.numel() - 1}) {
    for (const float value : {NAN, INFINITY, -INFINITY, 3e38F}) {
      values[at] = value;
      EXPECT_EQ(job.learner->is_sound(), std::isfinite(value)) << value << " at " << at;
    }
  }
}

TEST_F(TrainerFaults, RunningOutOfMemorySavesTheStepsBeforeAndNamesTheRemedy) {
  const Sabotage exhaust = [](Batch& /*batch*/, int64_t step) {
    if (step == 4) at::empty({int64_t{1} << 58});
  };
  EXPECT_THAT(train_with(exhaust, {"checkpoint.every=0"}).cause, HasSubstr("Lower data.batch_size"));
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(3));
}

}  // namespace
}  // namespace calotype::test
