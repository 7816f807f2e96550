#include "core/formats/weights.h"
#include "tests/sprint/sana_run.h"

namespace calotype::test {
namespace {

class SanaTeacher : public SanaRun {};

TEST_F(SanaTeacher, ALoraTrainsResumesAndTravelsWithItsInstruction) {
  const fs::path instruction = workspace.write("instruction.txt", "Describe This: \n");
  configure(
      cat("model: {path: ", Json(teacher.string()), ", instruction_file: instruction.txt}\nlora: {rank: 4}"));
  const Words settings = {"optimizer.learning_rate=2e-2"};
  ASSERT_TRUE(succeeds(train(settings)));
  EXPECT_THAT(read_file(run.log_file()), testing::Not(HasSubstr("trained with an instruction")));
  EXPECT_EQ(tensors_at(4, "lora").size(), 3 * 2 * 3 * 2);  // blocks, attentions, projections, matrices
  expect_exact_resume(settings);

  const Words instructed = fox + Words{"--set", "instruction_file=" + instruction.string()};
  const fs::path lora = exported("diffusers", "lora.safetensors");
  const fs::path applied = draw(teacher, instructed + Words{"--lora", lora});
  EXPECT_GT(levels_between(applied, draw(teacher, instructed)), 10);
  EXPECT_GT(levels_between(applied, draw(teacher, fox + Words{"--lora", lora})), 10);
  fs::remove(instruction);
  EXPECT_LE(levels_between(applied, draw(run.path(), fox)), 1);
  EXPECT_LE(levels_between(applied, draw(exported("folder", "merged"), fox)), 1);
}

TEST_F(SanaTeacher, APublishedSanaIsConvertedAndCanThenBeDistilled) {
  const fs::path sana = copy_teacher("sana");
  for (const auto& entry : fs::directory_iterator(reference / "variants/transformer_v1"))
    write_file(sana / "transformer" / entry.path().filename(), read_file(entry.path()));
  configure(cat("model: {path: ", Json(sana.string()), ", sprint_teacher: true}"));
  EXPECT_TRUE(is_refused(check({"lora.rank=4"}), {"model.sprint_teacher", "LoRA"}));
  ASSERT_TRUE(succeeds(train({"optimizer.name=came", "optimizer.learning_rate=1e-5"})));
  const std::string log = read_file(run.log_file());
  EXPECT_THAT(log, HasSubstr("Give it with model.instruction_file"));
  EXPECT_THAT(log, testing::Not(HasSubstr("do not fit")));

  const fs::path converted = exported("folder", "converted");
  const Json network = read_json_file(converted / "transformer/config.json");
  EXPECT_EQ(network["timestep_scale"], 0.001);
  EXPECT_EQ(network["qk_norm"], "rms_norm_across_heads");
  EXPECT_EQ(read_weights(converted / "transformer").size(),
            read_weights(sana / "transformer").size() + 2 * 4);
  EXPECT_EQ(read_json_file(converted / "scheduler/scheduler_config.json")["flow_shift"], 3);
  configure_sprint(converted);
  use_run("student");
  EXPECT_TRUE(succeeds(train({"train.steps=2"})));
}

}  // namespace
}  // namespace calotype::test
