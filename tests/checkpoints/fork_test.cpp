#include "tests/garments/motion.h"
#include "tests/support/model_run.h"

namespace calotype::test {
namespace {

class CheckpointFork : public ModelRun {
 protected:
  /// Trains two steps in a new folder, and returns the checkpoint.
  CheckpointFolder train_anew(const std::string& name, const std::string& sections,
                              const std::string& data = "") {
    use_run(name);
    const std::string pictures =
        cat("path: ", (fashion_mnist() / "t10k-images-idx3-ubyte.gz").string(), ", resolution: 28");
    config = workspace.write(
        name + ".yaml",
        cat(sections, "\ndata: {", data.empty() ? pictures : data,
            ", batch_size: 2, max_samples: 4}\noptimizer: {learning_rate: 0.01}\n"
            "train: {steps: 2, threads: 1, device: cpu, precision: fp32}\npreview: {every: 0}\n"));
    EXPECT_TRUE(succeeds(train()));
    return checkpoint_at(run, 2);
  }

  /// A fork must start as the same model with the same weights, and be able to take a step.
  void expect_faithful_fork(const CheckpointFolder& start) {
    const Outcome forked = run_calotype({"checkpoints", "fork", start.path()});
    ASSERT_TRUE(succeeds(forked));
    config = workspace.write("fork.yaml", forked.out);
    run = RunFolder(run.path().string() + "-fork");
    ASSERT_TRUE(succeeds(train({"checkpoint.at_start=true", "train.steps=1"}))) << forked.out;
    const CheckpointFolder first = checkpoint_at(run, 0);
    EXPECT_EQ(read_json_file(first.model_file()), read_json_file(start.model_file())) << forked.out;
    ASSERT_EQ(first.roles(), start.roles());
    for (const std::string& role : start.roles()) {
      const fs::path averaged = start.weights_file(role + "_ema");
      EXPECT_EQ(
          hash_stored(tensors_at(0, role)),
          hash_stored(read_safetensors(fs::exists(averaged) ? averaged : start.weights_file(role)).tensors))
          << role;
    }
  }
};

TEST_F(CheckpointFork, AWholeModelAndALoraOnItWhichNeedsIt) {
  const CheckpointFolder base =
      train_anew("base", "model: {family: nit, depth: 2, width: 32, heads: 2, classes: 12}");
  expect_faithful_fork(base);
  expect_faithful_fork(
      train_anew("lora", cat("model: {path: ", base.path().string(), "}\nlora: {rank: 2, alpha: 4}")));
  EXPECT_THAT(control("checkpoints", {"--json"}).json()[0]["export_formats"].get<Words>(),
              testing::Contains("comfyui"));
  EXPECT_TRUE(is_refused(run_calotype({"checkpoints", "delete", base.path()}), {"lora", "--force"}));
  EXPECT_TRUE(succeeds(run_calotype({"checkpoints", "delete", base.path(), "--force"})));
}

TEST_F(CheckpointFork, ASprintStudentKeepsItsTeacherHeadsAndPatch) {
  train_anew("teacher", "model: {family: sana, width: 32, depth: 2, pixel_patch: 7, text_tokens: 4}");
  expect_faithful_fork(train_anew("student", "model: {path: teacher}\nmethod: {name: sprint}"));
}

TEST_F(CheckpointFork, Clips) {
  make_moving_garments(workspace / "garments", 4, 32, 5);
  expect_faithful_fork(
      train_anew("clips", "model: {family: wan, width: 32, blocks: 1, pixel_patch: 8, text_tokens: 4}",
                 "path: garments, resolution: 32, frames: 5, frame_rate: 8"));
}

TEST_F(CheckpointFork, DigitsAndPrompts) {
  expect_faithful_fork(train_anew(
      "digits",
      "model: {family: grn, depth: 2, width: 32, heads: 2, bottleneck: 16, pixel_patch: 7, rounds: 2}"));
  expect_faithful_fork(train_anew("prompts",
                                  "model: {family: flux2, width: 32, double_blocks: 1, single_blocks: 1, "
                                  "pixel_patch: 7, text_tokens: 4}"));
}

}  // namespace
}  // namespace calotype::test
