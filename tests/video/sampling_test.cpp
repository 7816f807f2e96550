#include "core/media/clip.h"
#include "core/run/preview_index.h"
#include "tests/video/wan_run.h"

namespace calotype::test {
namespace {

TEST_F(WanRun, DrawsTheFramesOfDiffusersFromBothLayouts) {
  const fs::path drawn =
      draw(reference / "model", flags_of("t2v") + Words{"--trajectory", workspace / "steps"});
  for (int frame = 0; frame < 9; ++frame) {
    const std::string name = zero_padded(frame, 3) + ".png";
    EXPECT_LE(levels_between(drawn.parent_path() / name, reference / "frames" / ("t2v_" + name)), 1) << frame;
  }
  EXPECT_LE(levels_between_clips(
                drawn, draw(reference / "model_native", flags_of("t2v") + Words{"--set", "shift=3"})),
            1);

  const PreviewIndex index = PreviewIndex::read(workspace / "steps").value();
  ASSERT_EQ(index.experts.size(), 2);
  EXPECT_EQ(std::pair(index.experts[1].name, index.experts[1].first_step),
            std::pair(std::string("low"), int64_t{3}));
  const Image strip = read_image(workspace / "steps" / index.samples[0].estimate_strip);
  EXPECT_EQ(size_of(strip), (Size{9 * 48, 9 * 32}));
}

TEST_F(WanRun, ContinuesAPictureAsDiffusersDoes) {
  const StoredTensors cases = read_safetensors(reference / "cases.safetensors").tensors;
  for (const auto& [sample, model] : TextMap{{"i2v", "model_i2v"}, {"ti2v_image", "model_ti2v"}}) {
    Image last = read_image(draw(reference / model, flags_of(sample)).parent_path() / "008.png");
    const Image drawn = last;
    const std::string_view frames = cases.at(cat("sample.", sample, ".frames")).bytes;
    std::ranges::copy(frames.substr(8 * last.pixels.size()), last.pixels.begin());
    EXPECT_LE(largest_difference(drawn, last), 1) << sample;
  }
}

TEST_F(WanRun, WritesClipsAsMp4AndGif) {
  for (const char* name : {"clip.mp4", "clip.gif"}) {
    const Outcome outcome = run_calotype({"sample", reference / "model_ti2v", "--prompt", "a", "--prompt",
                                          "b", "--steps", "1", "--width", "32", "--height", "32", "--frames",
                                          "6", "--frame-rate", "10", "--out", workspace / name});
    ASSERT_TRUE(succeeds(outcome));
    EXPECT_THAT(outcome.err, HasSubstr("--frames becomes 5"));
    const ClipFacts facts = scan_clip(SliceReader({workspace / name}));
    EXPECT_EQ(facts.size, (Size{66, 32})) << name;
    EXPECT_EQ(facts.timeline.ticks.size(), 5) << name;
    EXPECT_NEAR(facts.timeline.seconds(), 0.5, 0.01) << name;
  }
}

TEST_F(WanRun, RefusesWhatAModelCannotDraw) {
  const auto sample = [&](const std::string& model, const Words& flags, const char* out = "clip.mp4") {
    return run_calotype(Words{"sample", reference / model, "--out", workspace / out} + fox + flags);
  };
  const std::string picture = reference / "frames/input_a.png";
  EXPECT_TRUE(is_refused(sample("model_i2v", {}), {"Give --image"}));
  EXPECT_TRUE(is_refused(sample("model", {"--image", picture}), {"does not start from pictures"}));
  EXPECT_TRUE(
      is_refused(sample("model_ti2v", {"--image", picture, "--image", picture}), {"only a first frame"}));
  EXPECT_TRUE(is_refused(sample("model_ti2v", {"--lora-2", picture}), {"no second expert"}));
  EXPECT_TRUE(is_refused(sample("model", {}, "clip.png"), {"Use .mp4, .gif or a folder"}));
  EXPECT_TRUE(is_refused(sample("../flux2/model", {}), {"draws pictures, not clips"}));
}

}  // namespace
}  // namespace calotype::test
