// What is said before work starts.
#include "tests/adapters/klein_run.h"

namespace calotype::test {
namespace {

using Proposals = KleinRun;
using Refusals = KleinRun;

TEST_F(Proposals, TheProposedSettingsFitAsPromised) {
  configure("model: {family: flux2, preset: tiny, width: 2048, double_blocks: 4, single_blocks: 8}");
  const Words large = {"data.resolution=256", "data.batch_size=2", "data.layout=square"};
  const Words on_a_card = {"--json", "--memory", "20"};
  const Json before = check(large, on_a_card).json();
  EXPECT_EQ(before["device_bytes"], int64_t{20} << 30);
  EXPECT_GT(before["memory_bytes"], before["device_bytes"]);
  EXPECT_EQ(before["proposal"]["fits"], true);
  const Words proposed = before["proposal"]["settings"];
  EXPECT_THAT(proposed, testing::IsSupersetOf({"train.recompute=true", "optimizer.moments=8bit"}));

  const Json after = check(large + proposed, on_a_card).json();
  EXPECT_EQ(after["memory_bytes"], before["proposal"]["memory_bytes"]);
  EXPECT_LT(after["memory_bytes"], after["device_bytes"]);
  EXPECT_TRUE(after["proposal"]["settings"].empty());
  EXPECT_THAT(check(large, {"--memory", "1"}).out,
              testing::ContainsRegex("still needs .*Lower data.resolution"));
}

TEST_F(Refusals, BadSettingsNameTheirKeyAndARemedy) {
  const std::vector<std::pair<Words, Words>> cases = {
      {{"model.preset=tiny"}, {"model.preset", "Remove it"}},
      {{"lora.targets=[to_q, to_kk]"}, {"lora.targets", "to_kk"}},
      {{"lora.start=" + fixture_lora.string(), "lora.targets=[to_q]"},
       {"lora.targets", "Set it to [attn.to_k, attn.to_out, "}},
      {{"method.name=dopsd", "method.step_weights=[0]"}, {"method.step_weights", "above 0"}},
      {{"method.name=dopsd", "preview.model=" + model.string()}, {"preview.model", "Remove it"}},
      {{"memory.frozen_weights=int8", "parallel.ranks=2", "parallel.sharding=zero3"},
       {"memory.frozen_weights", "zero2"}}};
  for (const auto& [settings, phrases] : cases)
    EXPECT_TRUE(is_refused(check(settings), phrases)) << settings[0];
}

TEST_F(Refusals, WhatNeedsABaseIsRefusedWithoutOne) {
  configure_tiny();
  EXPECT_TRUE(is_refused(train({"lora.rank=4"}), {"lora.rank", "Set model.path"}));
  EXPECT_TRUE(is_refused(train({"memory.frozen_weights=int8"}), {"memory.frozen_weights", "Set lora.rank"}));
}

TEST_F(Refusals, APreviewModelOfAnotherShapeIsRefused) {
  configure_tiny();
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  configure(cat("model: {path: ", Json(run.path().string()), "}\nlora: {rank: 2}"));
  EXPECT_TRUE(is_refused(check({"preview.model=" + model.string()}), {"preview.model"}));
}

TEST_F(Refusals, BadFlagsOfSampleAndExportNameARemedy) {
  const fs::path out = workspace / "out";
  const auto sample = [&](const fs::path& source, const Words& flags) {
    return run_calotype(Words{"sample", source, "--out", out, "--threads", "1"} + flags);
  };
  EXPECT_TRUE(is_refused(sample(model, {"--label", "0"}), {"Give --prompt"}));
  EXPECT_TRUE(is_refused(sample(model, fox + Words{"--negative", "blur"}), {"distilled", "Leave it out"}));
  EXPECT_TRUE(
      is_refused(sample(source_path("tests/reference/nit/model"), {"--label", "0", "--lora", fixture_lora}),
                 {fixture_lora, "no place in this model", "made for this model"}));
  EXPECT_TRUE(
      is_refused(run_calotype({"export", model, "--format", "kohya", "--out", out}), {"--format", "folder"}));
  EXPECT_FALSE(fs::exists(out));
}

}  // namespace
}  // namespace calotype::test
