#include "core/formats/weights.h"
#include "tests/sana/instruction.h"
#include "tests/sprint/sana_run.h"

namespace calotype::test {
namespace {

class PublishedSana : public SanaRun {
 protected:
  Outcome sample(const fs::path& model, const Words& flags) const {
    return run_calotype(Words{"sample", model, "--out", workspace / "picture.png", "--threads", "1"} + fox +
                        flags);
  }
};

TEST_F(PublishedSana, TheCommandDrawsTheFixturesPictures) {
  SKIP_WITHOUT_INSTRUCTION();
  const Json cases = read_json_file(reference / "cases.json");
  for (const std::string name : {"sample1", "sample2", "sample4", "sample_teacher"}) {
    const Json& settings = cases[name];
    Words flags = {"--set",      "instruction_file=" + authors_instruction().string(),
                   "--steps",    settings["num_inference_steps"].dump(),
                   "--guidance", settings["guidance_scale"].dump()};
    for (const std::string key : {"seed", "width", "height"})
      flags = flags + Words{"--" + key, settings[key].dump()};
    for (const Json& prompt : settings["prompt"])
      flags = flags + Words{"--prompt", prompt.get<std::string>()};
    const fs::path folder = draw(name == "sample_teacher" ? teacher : student, flags).parent_path();
    for (int64_t index = 0; index < std::ssize(settings["png"]); ++index)
      EXPECT_LE(levels_between(folder / (zero_padded(index, 3) + ".png"),
                               reference / settings["png"][index].get<std::string>()),
                1)
          << name;
  }
}

TEST_F(PublishedSana, AMissingInstructionIsMentionedOnce) {
  const std::string said = sample(student, {"--count", "3"}).err;
  const std::string phrase = "trained with an instruction";
  ASSERT_THAT(said, HasSubstr(phrase));
  EXPECT_EQ(said.find(phrase), said.rfind(phrase));
  const Outcome with_none =
      sample(student, {"--set", "instruction_file=" + workspace.write("none.txt", "").string()});
  EXPECT_TRUE(succeeds(with_none));
  EXPECT_THAT(with_none.err, testing::Not(HasSubstr(phrase)));
  EXPECT_TRUE(is_refused(sample(student, {"--set", "instruction_file=absent.txt"}), {"absent.txt"}));
}

TEST_F(PublishedSana, SamplerOptionsActOrAreRefused) {
  const Words few = fox + Words{"--steps", "3"};
  const fs::path plain = draw(teacher, few);
  for (const Words& change :
       {Words{"--set", "shift=1"}, {"--set", "softcap=true"}, {"--negative", "a red river"}})
    EXPECT_GT(levels_between(plain, draw(teacher, few + change)), 0) << change[1];
  EXPECT_GT(levels_between(draw(student, fox), draw(student, fox + Words{"--set", "middle_angle=0.8"})), 0);
  EXPECT_TRUE(is_refused(sample(student, {"--negative", "blur"}), {"no negative prompt"}));
  EXPECT_TRUE(is_refused(sample(teacher, {"--negative", "blur", "--guidance", "1"}), {"--guidance above 1"}));

  const fs::path small = copy_teacher("512", R"({"sample_size": 16})");
  const Words one_step = {"--steps", "1", "--guidance", "1"};
  const Image binned = read_image(draw(small, fox + one_step + Words{"--set", "binning=true"}));
  EXPECT_EQ(std::pair(binned.width, binned.height), std::pair(96, 64));
  EXPECT_GT(largest_difference(binned, read_image(draw(small, fox + one_step))), 10);
}

TEST_F(PublishedSana, TheOutputOfDiffusersScriptIsSampledAndTrainedOn) {
  StoredTensors weights = read_weights(student / "transformer");
  weights.merge(read_weights(reference / "distill/logvar.safetensors"));
  const fs::path output =
      copy_teacher("output", R"({"_class_name": "SanaTrigFlow", "guidance_embeds": true})");
  fs::remove(output / "transformer/diffusion_pytorch_model.safetensors");
  write_stored(output / "transformer/diffusion_pytorch_model.safetensors", weights);
  fs::copy(reference / "distill/disc_heads.pt", output);
  EXPECT_EQ(levels_between(draw(output, fox), draw(student, fox)), 0);

  configure_sprint(output);
  ASSERT_TRUE(
      succeeds(train({"method.teacher=" + teacher.string(), "method.head_blocks=[0, 2]", "train.steps=1"})));
  EXPECT_THAT(changed_between(read_weights(output / "disc_heads.pt"), tensors_at(1, "discriminator")),
              testing::IsEmpty());
}

}  // namespace
}  // namespace calotype::test
