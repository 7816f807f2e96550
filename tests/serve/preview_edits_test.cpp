#include <csignal>

#include "core/run/control.h"
#include "core/run/preview_index.h"
#include "tests/adapters/klein_run.h"

namespace calotype::test {
namespace {

const Words kEndlessRun = {"train.steps=100000", "optimizer.schedule=constant", "checkpoint.every=0"};

const std::string kGarmentNames =
    "data.class_names=T-shirt,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Boot";

template <class Run>
class WithPreviewEdits : public Run {
 protected:
  /// Detached, and paused after a step or more.
  void start_paused(const Words& settings) {
    ASSERT_TRUE(succeeds(Process(this->train_command(kEndlessRun + settings) + Words{"--detach"}).wait()));
    pause_after(1);
  }
  void pause_after(int64_t step) {
    ASSERT_TRUE(this->reaches_step(step));
    ASSERT_EQ(send_control(this->run, Control::Pause), ControlOutcome::Applied);
  }
  PreviewIndex newest_preview() const {
    return PreviewIndex::read(preview_folder(this->run, this->steps_of("preview").back())).value();
  }
  Words captions() const {
    Words all;
    for (const PreviewSample& sample : newest_preview().samples) all.push_back(sample.caption);
    return all;
  }
  /// Trains a little further, and then another run without any edit to the same step.
  void expect_training_untouched(const Words& settings) {
    const int64_t edited = this->status().step;
    ASSERT_EQ(send_control(this->run, Control::Resume), ControlOutcome::Applied);
    pause_after(edited + 3);
    ASSERT_TRUE(succeeds(this->control("stop")));
    const RunFolder own = this->run;
    const int64_t step = this->status().step;
    const std::string weights = this->weights_at(step);
    this->use_run("unedited");
    ASSERT_TRUE(succeeds(this->train(kEndlessRun + settings + Words{cat("train.steps=", step)})));
    EXPECT_EQ(this->weights_at(step), weights);
    this->run = own;
  }
};

using ClassEdits = WithPreviewEdits<ModelRun>;
using PromptEdits = WithPreviewEdits<KleinRun>;

TEST_F(ClassEdits, ApplyAtOnceLeaveTrainingAloneAndSurviveAResume) {
  start_paused({kGarmentNames});
  EXPECT_TRUE(is_refused(control("preview", {"--label", "Sneeker"}), {"Did you mean 'Sneaker'?"}));
  EXPECT_TRUE(is_refused(control("preview", {"--prompt", "a fox"}), {"reads no prompt"}));
  EXPECT_TRUE(is_refused(control("preview", {"--label", "1", "--reset"}), {"--reset cannot"}));
  EXPECT_TRUE(events("settings_changed").empty() && events("preview").empty());

  ASSERT_TRUE(succeeds(control("preview", {"--label", "sneaker", "--label", "8", "--label", "Coat"})));
  EXPECT_THAT(captions(), ElementsAre("Sneaker", "Bag", "Coat"));
  EXPECT_EQ(events("settings_changed").at(0)["changes"],
            parse_json(R"([{"key": "preview.count", "before": 2, "after": 3},
                           {"key": "preview.labels", "before": [], "after": [7, 8, 4]}])",
                       "changes"));
  expect_training_untouched({kGarmentNames});
  EXPECT_TRUE(is_refused(control("preview", {"--label", "1"}), {"not running", "--set"}));

  ASSERT_TRUE(succeeds(control("resume")));
  ASSERT_TRUE(succeeds(control("preview")));
  EXPECT_EQ(newest_preview().attempt, 2);
  EXPECT_THAT(captions(), ElementsAre("Sneaker", "Bag", "Coat"));
  ASSERT_TRUE(succeeds(control("preview", {"--reset"})));
  EXPECT_THAT(captions(), ElementsAre(testing::_, "Dress", "Shirt"));
}

TEST_F(ClassEdits, SurviveASupervisorsRestart) {
  start_paused({kGarmentNames, "parallel.restarts=1"});
  ASSERT_TRUE(succeeds(control("preview", {"--label", "Bag"})));
  ::kill(events("start").back()["processes"][0]["pid"], SIGKILL);
  ASSERT_TRUE(eventually([&] { return events("start").size() == 2; }));
  ASSERT_TRUE(succeeds(control("preview")));
  EXPECT_EQ(newest_preview().attempt, 2);
  EXPECT_THAT(captions(), ElementsAre("Bag", "Bag"));
  EXPECT_THAT(read_file(run.config_file()), HasSubstr("labels: [8]"));
}

TEST_F(PromptEdits, ReachSplitRanksAndAFrozenEncoder) {
  const Words settings = {"parallel.ranks=2", "parallel.sharding=zero3", "data.trigger_word=zork",
                          "preview.steps=2",  "preview.weights=live",    "preview.prompts=first"};
  start_paused(settings);
  EXPECT_TRUE(is_refused(control("preview", {"--label", "1"}), {"has no classes"}));
  const std::string picture = reference / "data/train_0.png";
  EXPECT_TRUE(is_refused(control("preview", {"--prompt", "a", "--prompt", "b", "--reference", picture}),
                         {"1 picture for 2 prompts"}));
  EXPECT_TRUE(is_refused(control("preview", {"--prompt", "a", "--reference", workspace / "absent.png"}),
                         {"absent.png"}));
  ASSERT_TRUE(succeeds(control("preview")));
  EXPECT_THAT(captions(), ElementsAre("first"));

  ASSERT_TRUE(succeeds(control("preview", {"--prompt", "edit it", "--reference", picture})));
  const std::string awkward = "- it's \"$HOME\", #1: é";
  ASSERT_TRUE(succeeds(control("preview", {"--reset"})));
  ASSERT_TRUE(succeeds(control("preview", {"--prompt", "[trigger]", "--prompt", awkward})));
  EXPECT_THAT(captions(), ElementsAre("zork", awkward));
  expect_training_untouched(settings);

  ASSERT_TRUE(succeeds(control("resume")));
  ASSERT_TRUE(succeeds(control("preview")));
  EXPECT_EQ(newest_preview().attempt, 2);
  EXPECT_THAT(captions(), ElementsAre("zork", awkward));
}

TEST_F(PromptEdits, ReachTheTeacherOfSelfDistillation) {
  const Words settings = {"method.name=dopsd", "method.rollout_steps=2", "preview.steps=2"};
  start_paused(settings);
  ASSERT_TRUE(succeeds(control("preview", {"--prompt", "unseen", "--prompt", "1 private things"})));
  EXPECT_THAT(captions(), ElementsAre("unseen", "1 private things"));
  EXPECT_EQ(newest_preview().samples[0].teacher_file, "");
  EXPECT_NE(newest_preview().samples[1].teacher_file, "");
  ASSERT_TRUE(
      succeeds(control("preview", {"--prompt", "unseen", "--reference", reference / "data/ref_0.png"})));
  EXPECT_NE(newest_preview().samples[0].teacher_file, "");
  expect_training_untouched(settings);
}

TEST_F(PromptEdits, KeepTheColumnsOfAStudent) {
  configure(cat("model: {path: ", Json(source_path("tests/reference/sana/teacher").string()), "}"));
  const Words settings = {"method.name=sprint", "optimizer.learning_rate=1e-5"};
  start_paused(settings);
  ASSERT_TRUE(succeeds(control("preview", {"--prompt", "unseen"})));
  EXPECT_THAT(captions(), ElementsAre("unseen · 1 step", "unseen · 2 steps", "unseen · 4 steps",
                                      testing::StartsWith("unseen · teacher")));
  expect_training_untouched(settings);
}

TEST_F(PromptEdits, AreDrawnByThePreviewModel) {
  configure(cat("model: {path: ", Json(model.string()), "}\nlora: {rank: 4}"));  // as many tokens as `sample`
  const fs::path other = copy_model("other");
  alter_weights(other);
  start_paused({"preview.model=" + other.string(), "preview.steps=2"});
  ASSERT_TRUE(succeeds(control("preview", {"--prompt", "a fox"})));
  ASSERT_TRUE(succeeds(control("stop")));
  const std::string drawn = read_file(preview_folder(run, steps_of("preview").back()) / "000.png");
  EXPECT_TRUE(drawn == read_file(draw(other, fox + Words{"--lora", run.path(), "--steps", "2"})));
  EXPECT_TRUE(drawn != read_file(draw(run.path(), fox + Words{"--steps", "2"})));
}

}  // namespace
}  // namespace calotype::test
