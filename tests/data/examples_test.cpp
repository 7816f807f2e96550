#include <set>

#include "core/data/dump.h"
#include "core/data/summary.h"
#include "tests/data/data_fixture.h"

namespace calotype::test {
namespace {

using Examples = DataFixture;

TEST_F(Examples, AugmentationDependsOnTheSeedAndNotOnThreads) {
  add_pictures("", 6, Size{40, 20});
  const auto pictures = [&](const std::string& setting) {
    std::vector<Image> images;
    for (const Example& example :
         open({"data.layout=square", "data.flip=true", "data.crop=random", setting}).examples(6)) {
      images.push_back(to_image(example.pixels));
    }
    return images;
  };
  EXPECT_TRUE(pictures("data.workers=1") == pictures("data.workers=3"));
  EXPECT_FALSE(pictures("data.workers=1") == pictures("train.seed=1"));
}

TEST_F(Examples, PixelsLatentAndMaskShareTheirCropAndMirroring) {
  const Image picture = gradient(24, 16);
  write("a.png", png_of(picture));
  write("a-masklabel.png", png_of(picture));  // its red channel
  std::set<int> lefts;
  int mirrored = 0;
  const Pipeline data =
      open({"data.layout=square", "data.resolution=16", "data.flip=true", "data.crop=random"});
  for (const Example& example : data.examples(100)) {
    const Tensor red = example.pixels[0].to(at::kFloat);
    EXPECT_TRUE(example.latent.equal(pixels.encode(to_signed_unit(example.pixels).unsqueeze(0))[0]));
    EXPECT_TRUE(example.mask.allclose(red.view({4, 4, 4, 4}).mean({1, 3}) / 255));
    lefts.insert(red.min().item<int>());
    mirrored += red[0][0].item<float>() > red[0][15].item<float>() ? 1 : 0;
  }
  EXPECT_EQ(lefts.size(), 9);
  EXPECT_NEAR(mirrored, 50, 15);
}

TEST_F(Examples, TransparencyIsTheBackgroundOrTheMask) {
  Image half = Image::filled(8, 8, 4, 200);
  for (size_t pixel = 0; pixel < 64; ++pixel) half.pixels[4 * pixel + 3] = pixel % 8 < 4 ? 255 : 0;
  write("a.png", png_of(half));
  const Example plain = open({"data.resolution=8", "data.background=[0, 10, 20]"}).examples(1)[0];
  EXPECT_FALSE(plain.mask.defined());
  EXPECT_EQ(plain.pixels[2][0][7].item<int>(), 20);
  const Example masked = open({"data.resolution=8", "data.alpha_mask=true"}).examples(1)[0];
  EXPECT_TRUE(masked.mask.equal(at::tensor({1.F, 0.F, 1.F, 0.F}).view({2, 2})));
}

TEST_F(Examples, CaptionsAreChosenTriggeredAndDropped) {
  add_pictures("", 1, Size{4, 4});
  write("0.txt", "a photo of [trigger]\nan oxen cart\nthe ox at rest");
  std::map<std::string, int> seen;
  const Pipeline data = open({"data.resolution=4", "data.caption_lines=random", "data.trigger_word=ox",
                              "data.caption_dropout=0.25"});
  for (const Example& example : data.examples(400)) ++seen[example.caption];
  const auto often = testing::AllOf(testing::Gt(70), testing::Lt(130));
  EXPECT_THAT(seen, testing::ElementsAre(testing::Pair("", often), testing::Pair("a photo of ox", often),
                                         testing::Pair("ox, an oxen cart", often),
                                         testing::Pair("the ox at rest", often)));
}

TEST_F(Examples, TheListOfCaptionsIsWhatCanBeDrawn) {
  add_pictures("train/cat/", 3, Size{4, 4});
  add_pictures("val/dog/", 1, Size{4, 4});
  write("train/cat/0.txt", "one\n[trigger] two");
  write("val/dog/0.txt", "held\nnever drawn");
  const Pipeline data = open({"data.resolution=4", "data.caption_lines=random", "data.trigger_word=ox",
                              "data.class_captions=true", "data.caption_dropout=0.2"});
  EXPECT_THAT(data.maker.captions(), testing::ElementsAre("ox two", "ox, cat", "ox, held", "ox, one"));
  std::set<std::string> drawn;
  for (const Example& example : data.examples(30)) drawn.insert(example.caption);
  EXPECT_THAT(drawn, testing::ElementsAre("", "ox two", "ox, cat", "ox, one"));
  EXPECT_THAT(open().maker.captions(), testing::ElementsAre("held", "one"));
  EXPECT_THAT(open({"data.caption_dropout=1"}).maker.captions(), testing::ElementsAre("held"));

  EXPECT_EQ(summarise_data(data.views, data.plan)["captioned"], 4);
  dump_samples(data.views, 3, workspace / "dump", {});
  EXPECT_EQ(read_file(workspace / "dump/train/cat/1.png.txt"), "ox, cat");
  EXPECT_EQ(open({"data.only_classes=[0]"}).dataset.size(), 3);
  EXPECT_THAT(refusal_of([&] { open({"data.without_classes=[cot]"}); }),
              testing::HasSubstr("Did you mean 'cat'"));
}

TEST_F(Examples, TheAreaLayoutBatchesBySize) {
  add_pictures("wide", 3, Size{40, 10});
  add_pictures("tall", 3, Size{100, 130});
  const Pipeline data = open({"data.layout=area"});
  Loader loader(data.plan, data.maker, {}, 1);
  std::set<Size> sizes;
  for (int step = 0; step < 2; ++step) {
    const Batch batch = loader.next().batches.at(0);
    ASSERT_EQ(batch.examples.size(), 3);
    for (const Example& example : batch.examples)
      EXPECT_EQ(example.latent.sizes(), batch.examples[0].latent.sizes());
    sizes.insert(size_of(to_image(batch.examples[0].pixels)));
  }
  EXPECT_EQ(sizes, (std::set<Size>{{28, 36}, {64, 16}}));
}

TEST_F(Examples, ValidationIsNotAugmented) {
  add_pictures("train/", 2);
  add_pictures("val/", 6, Size{40, 20});
  write("val/0.txt", "kept");
  const Pipeline plain = open({"data.layout=square"});
  const Pipeline augmented =
      open({"data.layout=square", "data.flip=true", "data.crop=random", "data.caption_dropout=1"});
  const ValidationSet expected(plain.plan, plain.maker);
  const ValidationSet actual(augmented.plan, augmented.maker);
  ASSERT_EQ(actual.batch_count(), 2);
  World alone;
  EXPECT_EQ(actual.portion(1, alone).batches.at(0).first_position, 4);
  const Batch batch = actual.portion(0, alone).batches.at(0);
  EXPECT_EQ(batch.examples[0].caption, "kept");
  for (size_t at = 0; at < 4; ++at)
    EXPECT_TRUE(
        batch.examples[at].latent.equal(expected.portion(0, alone).batches.at(0).examples[at].latent));
}

TEST_F(Examples, AFileThatGoesBadIsLeftOutAndEveryStepStillHasData) {
  add_pictures("", 3);
  const Pipeline data = open({"data.batch_size=1", "data.workers=2"});
  write("1.png", "spoilt");
  Loader loader(data.plan, data.maker, {}, 1);
  std::set<std::string> lost;
  for (int step = 1; step <= 8; ++step) {
    const StepData next = loader.next();
    EXPECT_EQ(next.step, step);
    ASSERT_EQ(next.examples, 1);
    EXPECT_NE(next.batches[0].examples[0].name, "1.png");
    for (const LostFile& file : next.lost) lost.insert(data.dataset.name(file.sample) + ": " + file.reason);
  }
  EXPECT_THAT(lost, testing::ElementsAre("1.png: it changed after the run started"));

  fs::remove_all(root);
  EXPECT_THAT([&] { data.examples(1); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("No file of the dataset")));
}

}  // namespace
}  // namespace calotype::test
