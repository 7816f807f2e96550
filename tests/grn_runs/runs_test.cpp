// GRN through the commands.
#include "core/data/layout/reference.h"
#include "core/run/preview_index.h"
#include "tests/garments/motion.h"
#include "tests/support/model_run.h"

namespace calotype::test {
namespace {

const char* const kShortRun =
    "train: {steps: 4, threads: 1, device: cpu, precision: fp32}\n"
    "checkpoint: {every: 2}\n"
    "sample: {steps: 4}\n"
    "preview: {every: 0, count: 2}\n";
const Words kHybrid = {"parallel.ranks=4", "parallel.sharding=hybrid", "parallel.group_size=2"};

fs::path grn_published(const std::string& relative) {
  return source_path("tests/reference/grn") / relative;
}

int largest_difference(const Image& first, const Image& second) {
  if (first.width != second.width || first.height != second.height) return 255;
  int largest = 0;
  for (size_t at = 0; at < first.pixels.size(); ++at)
    largest = std::max(largest, std::abs(first.pixels[at] - second.pixels[at]));
  return largest;
}

/// 000.png, 001.png... side by side.
Image side_by_side(const fs::path& first, int count) {
  std::vector<Image> pictures(count);
  for (int at = 0; at < count; ++at)
    pictures[at] = read_still(first.parent_path() / (zero_padded(at, 3) + ".png"), 3);
  return tile_images(pictures, count, 0);
}

class GrnClassRun : public ModelRun {
 protected:
  GrnClassRun() {
    config = workspace.write(
        "class.yaml",
        cat("model: {family: grn, depth: 2, width: 32, heads: 2, bottleneck: 16, pixel_patch: 7, rounds: 2}\n"
            "data: {path: ",
            (fashion_mnist() / "t10k-images-idx3-ubyte.gz").string(),
            ", resolution: 28, batch_size: 6, max_samples: 20}\n", kShortRun));
  }
};

/// Stills and clips in one pack.
class GrnTextRun : public ModelRun {
 protected:
  GrnTextRun() {
    make_moving_garments(workspace / "garments", 11, 32, 5);
    config = workspace.write(
        "text.yaml",
        cat("model: {family: grn, network: text, depth: 2, width: 36, heads: 3, pixel_patch: 8, rounds: 1}\n"
            "method: {picture_share: 0.5}\n"
            "data: {path: garments, resolution: 32, frames: 5, frame_rate: 8, pack_tokens: 300, batch_size: "
            "2}\n",
            kShortRun));
  }
};

TEST_F(GrnClassRun, ThePublishedFilesDrawTheAuthorsPictures) {
  const fs::path linear = draw(grn_published("model/GRN_ind_B_ep599.pth"),
                               {"--label", "0", "--label", "3", "--seed", "1", "--steps", "6", "--guidance",
                                "2.35", "--set", "guidance_low=0.44", "--set", "temperature=1.31"});
  EXPECT_LE(largest_difference(side_by_side(linear, 2), read_still(grn_published("sample_linear.png"), 3)),
            1);
  const fs::path clip =
      draw(grn_published("model/GRN_T2V_2B_FSA.pth"),
           {"--prompt", "the fox turns and runs", "--negative", "still image", "--image",
            grn_published("first_frame.png"), "--frames", "9", "--steps", "5", "--seed", "1"});
  EXPECT_LE(largest_difference(side_by_side(clip, 9), read_still(grn_published("sample_i2v.png"), 3)), 1);
}

TEST_F(GrnClassRun, ReportsItsFiguresAndTrajectoriesAndExportsWhatItDraws) {
  const Words settings = {
      "checkpoint.at_start=true", "checkpoint.keep=1",           "preview.every=4",
      "preview.count=8",          "sample.schedule=entropy",     "sample.steps=8",
      "sample.entropy_warmup=1",  "sample.min_steps=3",          "preview.trajectory_frames=4",
      "preview.weights=live",     "optimizer.learning_rate=0.05"};
  ASSERT_TRUE(succeeds(train(settings)));
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(0, 4));
  const Json first = events("step").front();
  EXPECT_NEAR(first["metrics"]["loss"], std::log(4), 1e-6);
  EXPECT_FALSE(first["metrics"].contains("loss_images"));
  for (const char* key : {"accuracy_by_share", "copying_by_share", "samples_by_share"})
    EXPECT_EQ(first[key].size(), 10);

  const fs::path folder = preview_folder(run, 4);
  const PreviewIndex index = PreviewIndex::read(folder).value();
  EXPECT_TRUE(index.fitted.contains("entropy_slope"));
  std::vector<size_t> lengths;
  lengths.reserve(index.samples.size());
  for (const PreviewSample& sample : index.samples) lengths.push_back(sample.curves.at("entropy").size());
  EXPECT_EQ(std::ranges::min(lengths), 3);
  EXPECT_EQ(std::ranges::max(lengths), 8);
  ASSERT_EQ(index.frames.size(), 4);
  EXPECT_EQ(index.frames.back().step, 8);
  const Image heat = read_still(folder / index.samples[0].change_strip, 1);
  ASSERT_EQ(heat.width, 4 * 28);
  EXPECT_GT(heat.pixels[heat.offset(0, 0)], 100);  // a first guess has little to do with the noise
  EXPECT_EQ(heat.pixels[heat.offset(3 * 28, 0)], 0);

  const Outcome fitted = control(
      "sample", {"--label", "1", "--count", "8", "--out", workspace / "fitted.png", "--threads", "1"});
  EXPECT_THAT(fitted.out,
              testing::ContainsRegex(
                  "Fitted to these samples: --set entropy_offset=.*Took [3-7]\\.[0-9] of 8 steps"));
  const Words flags = {"--label", "1", "--set", "schedule=linear"};
  EXPECT_EQ(read_file(draw(exported("folder", "out"), flags)), read_file(draw(run.path(), flags)));
  EXPECT_TRUE(is_refused(control("export", {"--format", "grn", "--out", workspace / "no"}),
                         {"has no GRN tokenizer"}));
  EXPECT_TRUE(is_refused(control("sample", flags + Words{"--width", "35", "--out", workspace / "no"}),
                         {"only at 28x28"}));

  const std::string unbroken = weights_at(4);
  fs::remove_all(checkpoint_at(run, 4).path());
  ASSERT_TRUE(succeeds(train(settings + Words{"preview.every=0"})));
  EXPECT_EQ(weights_at(4), unbroken);
}

TEST_F(GrnClassRun, HybridShardingOnFourRanksMatchesOne) {
  ASSERT_TRUE(succeeds(train({"model.digits=bit"})));
  const Curve alone = curve();
  use_run("hybrid");  // an epoch's last batch leaves two ranks without a sample
  ASSERT_TRUE(succeeds(train(kHybrid + Words{"model.digits=bit"})));
  expect_curve(alone);
}

TEST_F(GrnClassRun, KeysOfTheOtherNetworkAreRefused) {
  EXPECT_TRUE(is_refused(check({"data.frames=5"}), {"data.frames applies only to the text network"}));
  EXPECT_TRUE(
      is_refused(check({"model.network=text"}), {"model.bottleneck applies only to the class network"}));
  EXPECT_TRUE(
      is_refused(check({"model.network=class", "model.preset=2B"}), {"model.network", "has no size 2B"}));
  EXPECT_TRUE(is_refused(check({"data.layout=native"}), {"data.layout must be square"}));
  EXPECT_TRUE(is_refused(check({"sample.entropy_slope=3"}), {"sample.entropy_slope is one of a pair"}));
  EXPECT_TRUE(is_refused(check({"data.resolution=30"}), {"data.resolution must be a multiple of 7"}));
}

TEST_F(GrnTextRun, RanksMatchOneProcessAndResumingIsExact) {
  ASSERT_TRUE(succeeds(train({"preview.every=4"})));
  const Curve alone = curve();
  EXPECT_THAT(events("step"), testing::Contains(testing::Truly([](const Json& step) {
                return step["metrics"].contains("accuracy_images") &&
                       step["metrics"].contains("loss_videos") && step["metrics"]["pack_fill"] > 0.5;
              })));
  const PreviewIndex index = PreviewIndex::read(preview_folder(run, 4)).value();
  EXPECT_EQ(read_still(preview_folder(run, 4) / index.samples[0].change_strip, 1).height, 5 * 32);
  const Words flags = {"--prompt", "a bag", "--frames", "1"};
  EXPECT_EQ(read_file(draw(exported("folder", "out"), flags)), read_file(draw(run.path(), flags)));

  use_run("hybrid");
  ASSERT_TRUE(succeeds(train(kHybrid)));
  expect_curve(alone);
  expect_exact_resume(kHybrid);
  use_run("split");
  ASSERT_TRUE(succeeds(train(
      {"parallel.ranks=2", "parallel.sequence_ranks=2", "parallel.sharding=zero3", "train.recompute=true"})));
  expect_curve(alone);
}

TEST_F(GrnTextRun, APublishedModelMovesToOtherDigitsOrTakesALora) {
  const fs::path published = grn_published("model/GRN_T2V_2B_FSA.pth");
  config = workspace.write(
      "published.yaml",
      cat("model: {path: ", published.string(), "}\n",
          "data: {path: garments, resolution: 32, frames: 5, frame_rate: 8, max_samples: 3, cache: cache}\n",
          kShortRun));
  ASSERT_TRUE(succeeds(train({"model.rounds=3"})));
  const std::string log = read_file(run.path() / "log.txt");
  EXPECT_THAT(log, HasSubstr("misshapen (3)"));
  const Json cases = read_json_file(grn_published("cases.json"));
  for (const Json& name : cases["warm_start"]["not_loaded"])
    EXPECT_THAT(log, HasSubstr(name.get<std::string>() + ": ["));
  int cached = 0;
  for (const auto& entry : fs::recursive_directory_iterator(workspace / "cache/features"))
    cached += entry.is_regular_file() && read_safetensors(entry.path()).tensors.contains("bits") ? 1 : 0;
  EXPECT_EQ(cached, 3);
  const Words flags = {"--prompt", "a fox",    "--width", "32",      "--height",
                       "32",       "--frames", "1",       "--steps", "4"};
  EXPECT_EQ(read_file(draw(exported("grn", "out"), flags)), read_file(draw(run.path(), flags)));

  use_run("lora");
  ASSERT_TRUE(succeeds(train({"lora.rank=2", "optimizer.learning_rate=0.05", "train.precision=bf16"})));
  EXPECT_EQ(tensors_at(4, "lora").size(), 4 * 4 * 2);
  EXPECT_NE(read_file(draw(run.path(), flags)), read_file(draw(published, flags)));
}

}  // namespace
}  // namespace calotype::test
