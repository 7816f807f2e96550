#include "core/base/hash.h"
#include "core/formats/weights.h"
#include "core/run/preview_index.h"
#include "tests/sprint/sana_run.h"

namespace calotype::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;

class Distilling : public SanaRun {
 protected:
  /// Of the weights and the state.
  TextMap checksums_at(int64_t step) const {
    TextMap sums;
    for (const auto& entry : fs::recursive_directory_iterator(checkpoint_at(run, step).path())) {
      if (entry.path().extension() == ".safetensors")
        sums[entry.path().filename()] = to_hex(hash_file(entry.path()));
    }
    return sums;
  }

  /// For a finished run that saved every step.
  void expect_exact_resume_in_both_phases(const Words& settings) const {
    const TextMap unbroken = checksums_at(4);
    for (const int64_t from : {3, 2}) {
      for (int64_t step = from + 1; step <= 4; ++step) fs::remove_all(checkpoint_at(run, step).path());
      ASSERT_TRUE(succeeds(train(settings)));
      EXPECT_EQ(events("start").back()["step"], from);
      EXPECT_EQ(checksums_at(4), unbroken) << from;
    }
  }

  /// By step.
  std::map<int64_t, double> metric(const std::string& name) const {
    std::map<int64_t, double> values;
    for (const Json& event : events("step")) {
      if (event["metrics"].contains(name)) values[event["step"]] = event["metrics"][name];
    }
    return values;
  }
};

TEST_F(Distilling, TheSavedStudentIsTheLiveOneAndNotItsTeacher) {
  const Outcome outcome =
      train({"preview.every=4", "preview.prompts=[a fox]", "preview.trajectory_frames=8"});
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_THAT(read_file(run.log_file()), Not(HasSubstr("do not fit")));
  EXPECT_THAT(checkpoint_at(run, 4).roles(),
              testing::UnorderedElementsAre("discriminator", "log_variance", "predictor"));
  const StoredTensors saved = tensors_at(4, "predictor");
  const StoredTensors taught = read_weights(teacher / "transformer");
  EXPECT_EQ(changed_between(taught, saved).size(), taught.size());

  // Previews are drawn by the networks in memory. Their prompts were encoded among others, so they round
  // differently.
  const fs::path previews = preview_folder(run, 4);
  const PreviewIndex index = PreviewIndex::read(previews).value();
  EXPECT_TRUE(index.has_rows);
  EXPECT_EQ(index.columns, 4);
  ASSERT_EQ(index.samples.size(), 4);
  const Words square = {"--prompt", "a fox", "--width", "64", "--height", "64"};
  for (const auto& [place, steps] : {std::pair{0, "1"}, {1, "2"}, {2, "4"}}) {
    EXPECT_THAT(index.samples[place].caption, testing::StartsWith(cat("a fox \u00b7 ", steps, " step")));
    EXPECT_LE(levels_between(draw(run.path(), square + Words{"--steps", steps}),
                             previews / index.samples[place].file),
              1);
  }
  EXPECT_EQ(index.samples[3].caption, "a fox \u00b7 teacher, 20 steps");
  EXPECT_LE(levels_between(draw(teacher, square), previews / index.samples[3].file), 1);
  EXPECT_GT(levels_between(preview_folder(run, 0) / "001.png", previews / "001.png"), 10);
  EXPECT_EQ(index.frames.size(), 5);
  EXPECT_TRUE(fs::exists(previews / index.samples[2].estimate_strip));

  const fs::path folder = exported("folder", "student");
  EXPECT_THAT(changed_between(read_weights(folder / "transformer"), saved), IsEmpty());
  EXPECT_EQ(read_json_file(folder / "model_index.json")["_class_name"], "SanaSprintPipeline");
  EXPECT_THAT(read_file(folder / "calotype.json"), Not(HasSubstr(reference.string())));
  fs::remove(folder / "calotype.json");
  EXPECT_LE(levels_between(draw(folder, square), previews / "001.png"), 1);
}

TEST_F(Distilling, PhasesAlternateEachTrainingItsOwnPartsAndResumeExactly) {
  const Words settings = {"checkpoint.every=1", "validation.every=2", "data.validation_fraction=0.25"};
  ASSERT_TRUE(succeeds(train(settings)));
  for (const char* name :
       {"loss_generator", "loss_consistency", "loss_adversarial", "tangent_norm", "log_variance"})
    EXPECT_THAT(metric(name), ElementsAre(testing::Key(1), testing::Key(3))) << name;
  for (const char* name : {"loss_discriminator", "logits_real", "logits_fake"})
    EXPECT_THAT(metric(name), ElementsAre(testing::Key(2), testing::Key(4))) << name;
  EXPECT_THAT(metric("tangent_warmup"), ElementsAre(testing::Pair(1, 0), testing::Pair(3, 0.5)));
  EXPECT_TRUE(events("validation").back()["metrics"]["tangent_norm"].is_number());

  const auto changed_in = [&](int64_t step, const char* role) {
    return changed_between(tensors_at(step - 1, role), tensors_at(step, role));
  };
  EXPECT_THAT(changed_in(2, "predictor"), IsEmpty());
  EXPECT_THAT(changed_in(2, "log_variance"), IsEmpty());
  EXPECT_THAT(changed_in(2, "discriminator"),
              testing::IsSupersetOf({"0.cls.weight_orig", "1.main.0.0.weight_u"}));
  EXPECT_THAT(changed_in(3, "discriminator"), IsEmpty());
  EXPECT_THAT(changed_in(3, "log_variance"), Not(IsEmpty()));
  // The guidance input is alive.
  for (const char* layer : {"linear_1", "linear_2"})
    EXPECT_THAT(changed_in(3, "predictor"), Contains(cat("time_embed.guidance_embedder.", layer, ".weight")));
  EXPECT_GT(levels_between(draw(run.path(), fox + Words{"--guidance", "1"}),
                           draw(run.path(), fox + Words{"--guidance", "50"})),
            0);

  expect_exact_resume_in_both_phases(settings);
}

TEST_F(Distilling, TwoRanksUnderZero3GiveTheConsistencyTermOfOne) {
  const Words split = {"parallel.ranks=2", "parallel.sharding=zero3", "train.recompute=true"};
  const Words came = {"optimizer.name=came", "optimizer.learning_rate=1e-5", "checkpoint.every=1"};
  ASSERT_TRUE(succeeds(train(came + Words{"train.steps=1"})));
  const double alone = metric("loss_consistency").at(1);
  use_run("split");
  ASSERT_TRUE(succeeds(train(came + split + Words{"preview.every=4"})));
  EXPECT_NEAR(metric("loss_consistency").at(1), alone, 1e-4 * std::abs(alone));
  EXPECT_LE(levels_between(draw(run.path(), {"--prompt", "a fox"}), preview_folder(run, 4) / "001.png"), 1);
  expect_exact_resume_in_both_phases(came + split);

  // The heads normalise over a rank's own examples, so only without them do whole runs agree.
  const Words plain = came + Words{"method.adversarial_weight=0", "train.steps=6", "checkpoint.every=0"};
  use_run("plain");
  ASSERT_TRUE(succeeds(train(plain)));
  std::map<std::string, std::map<int64_t, double>> expected;
  for (const char* name : {"loss_consistency", "tangent_norm", "grad_norm"}) expected[name] = metric(name);
  use_run("plain and split");
  ASSERT_TRUE(succeeds(train(plain + split)));
  for (const auto& [name, values] : expected) {
    ASSERT_EQ(values.size(), 6);
    for (const auto& [step, value] : values)
      EXPECT_NEAR(metric(name).at(step), value, 1e-4 * std::abs(value)) << name << step;
  }
}

TEST_F(Distilling, AStudentNeedsItsTeacherOnlyToTrainOn) {
  const fs::path copy = copy_teacher("teacher");
  configure_sprint(copy);
  ASSERT_TRUE(succeeds(train({"train.steps=2"})));
  fs::rename(copy / "transformer", workspace / "moved");
  draw(run.path(), fox);
  configure(cat("model: {family: sana, path: ", copy.string(),
                "}\nmethod: {name: sprint, tangent_warmup_steps: 4}"));
  EXPECT_TRUE(is_refused(train(), {"needs the teacher", "method.teacher"}));
  fs::copy(workspace / "moved", workspace / "other");
  const fs::path file = workspace / "other/diffusion_pytorch_model.safetensors";
  std::string bytes = read_file(file);
  bytes[bytes.size() - 4] ^= 1;
  write_file(file, bytes);
  EXPECT_TRUE(is_refused(train({"method.teacher=" + (workspace / "other").string()}), {"are others"}));
  ASSERT_TRUE(succeeds(train({"method.teacher=" + (workspace / "moved").string()})));
  EXPECT_TRUE(is_refused(train({"method.teacher=" + (workspace / "moved").string(), "train.steps=6",
                                "method.adversarial_weight=0"}),
                         {"method.adversarial_weight", "to or from 0"}));

  // A new run takes over the student, its heads and its teacher.
  const StoredTensors heads = tensors_at(4, "discriminator");
  configure_sprint(run.path());
  use_run("second");
  ASSERT_TRUE(succeeds(train({"train.steps=1", "memory.frozen_weights=int8"})));
  EXPECT_THAT(changed_between(heads, tensors_at(1, "discriminator")), IsEmpty());
}

TEST_F(Distilling, WhatCannotBeDistilledIsRefusedBeforeTheFirstStep) {
  EXPECT_TRUE(is_refused(check({"method.head_blocks=[1, 3]"}), {"method.head_blocks", "0 to 2"}));
  EXPECT_TRUE(is_refused(check({"method.head_blocks=[2, 1]"}), {"method.head_blocks", "must rise"}));
  EXPECT_TRUE(is_refused(check({"method.guidance_scales=[]"}), {"method.guidance_scales"}));
  EXPECT_TRUE(is_refused(check({"lora.rank=4"}), {"lora.rank", "sprint"}));
  EXPECT_TRUE(is_refused(check({"model.weights=" + (teacher / "transformer").string()}),
                         {"model.weights", "not its teacher"}));
  EXPECT_TRUE(is_refused(check({"model.sprint_teacher=true"}), {"model.sprint_teacher", "flow"}));
  EXPECT_TRUE(
      is_refused(check({"optimizer.name=came", "optimizer.moments=8bit"}), {"optimizer.moments", "AdamW"}));
  configure_sprint(copy_teacher("unconverted", R"({"timestep_scale": 1.0})"));
  EXPECT_TRUE(is_refused(check({}), {"model.path", "timestep_scale of 1", "model.sprint_teacher"}));
  configure_sprint(student);
  EXPECT_TRUE(is_refused(check({}), {"model.path", "method.teacher"}));
  EXPECT_TRUE(succeeds(check({"method.teacher=" + teacher.string()})));
  EXPECT_TRUE(is_refused(check({"method.name=flow"}), {"model.path", "is a Sprint student"}));
  configure("model: {family: sana}\nmethod: {name: sprint}");
  EXPECT_TRUE(is_refused(check({}), {"method.name", "model.path"}));
}

TEST_F(Distilling, TheTinyRecipesMakeAStudentThatStandsAlone) {
  const Words short_run = {
      "train.steps=4",       "train.threads=1",
      "data.max_samples=40", "data.batch_size=9",
      "preview.every=0",     "data.path=" + (fashion_mnist() / "t10k-images-idx3-ubyte.gz").string()};
  config = source_path("configs/sana/garments.yaml");
  use_run("teacher");
  ASSERT_TRUE(succeeds(train(short_run)));
  const StoredTensors reader = tensors_at(4, "text_encoder_ema");
  const fs::path teacher_run = run.path();
  config = source_path("configs/sana/garments-sprint.yaml");
  use_run("student");
  ASSERT_TRUE(succeeds(
      train(short_run + Words{"model.path=" + teacher_run.string(), "method.adversarial_weight=0.05"})));
  EXPECT_TRUE(events("step").at(1)["metrics"].contains("loss_discriminator"));
  EXPECT_THAT(changed_between(reader, tensors_at(4, "text_encoder")), IsEmpty());
  EXPECT_EQ(description_at(4)["sample"]["steps"], 2);
  fs::remove_all(teacher_run);
  EXPECT_EQ(levels_between(draw(run.path(), {"--prompt", "Bag"}),
                           draw(exported("folder", "exported"), {"--prompt", "Bag"})),
            0);
  EXPECT_TRUE(is_refused(
      control("sample", {"--prompt", "Bag", "--set", "binning=true", "--out", workspace / "a.png"}),
      {"binning"}));
}

}  // namespace
}  // namespace calotype::test
