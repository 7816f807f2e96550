#include "core/formats/idx.h"
#include "tests/sources/dataset_folder.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;

using Classes = DatasetFolder;

TEST_F(Classes, GiveTheirNamesToSamplesWithoutACaption) {
  add_pictures({"n01/a.png", "n02/b.png", "n02/c.png"});
  write("n02/c.txt", "its own");
  const uint64_t without = scan().index.fingerprint();
  options.class_captions = true;
  EXPECT_NE(scan().index.fingerprint(), without);
  options.class_names = {"tench", "goldfish"};
  EXPECT_THAT(captions(), ElementsAre(Pair("n01/a.png", "tench"), Pair("n02/b.png", "goldfish"),
                                      Pair("n02/c.png", "its own")));
  options.class_names = {};
  add_pictures({"loose.png"});
  EXPECT_EQ(captions().at("loose.png"), "");
}

TEST_F(Classes, AreChosenByNameOrNumberAndKeepTheirLabels) {
  add_pictures({"cat/a.png", "dog/b.png", "dog/c.png", "fox/d.png"});
  options.without_classes = {"0"};
  options.max_samples = 1;
  const SampleIndex index = scan().index;
  ASSERT_EQ(index.samples.size(), 1);
  EXPECT_EQ(index.samples[0].label, 1);
  EXPECT_THAT(index.class_names, ElementsAre("cat", "dog", "fox"));
  options.max_samples.reset();
  options.class_names = {"Katze", "Hund", "Fuchs"};
  options.only_classes = {"Katze", "Fuchs"};
  EXPECT_THAT(classes(), ElementsAre(Pair("fox/d.png", "Fuchs")));
}

TEST_F(Classes, ASourceMayBeLeftOutWhole) {
  add_pictures({"one/cat/a.png", "one/dog/b.png", "two/cat/c.png", "two/fox/d.png"});
  options.sources = {{root / "one"}, {root / "two"}};
  options.only_classes = {"fox"};
  EXPECT_THAT(classes(), ElementsAre(Key("fox/d.png")));
}

TEST_F(Classes, AChoiceThatCannotBeMetIsRefused) {
  add_pictures({"a.png"});
  options.only_classes = {"beagel"};
  EXPECT_THAT(refusal(), HasSubstr("the dataset has no classes"));
  add_pictures({"beagle/a.png", "fox/b.png"});
  EXPECT_THAT(
      refusal(),
      HasSubstr(
          "data.only_classes names 'beagel', which is no class of the dataset. Did you mean 'beagle'?"));
  options.only_classes = {"fox"};
  options.without_classes = {"3"};
  EXPECT_THAT(refusal(), HasSubstr("data.without_classes names '3'"));
  options.without_classes = {"fox"};
  EXPECT_THAT(refusal(), HasSubstr("leaves no usable picture"));
}

TEST_F(Classes, TenBagsAreTheFirstTenOfFashionMnist) {
  options.sources = {{fashion_mnist()}};
  options.class_names = {"T-shirt", "Trouser", "Pullover", "Dress", "Coat",
                         "Sandal",  "Shirt",   "Sneaker",  "Bag",   "Boot"};
  options.only_classes = {"Bag"};
  options.max_samples = 10;
  const IdxArray labels = read_idx(fashion_mnist() / "train-labels-idx1-ubyte.gz");
  std::vector<uint32_t> expected;
  for (uint32_t at = 0; expected.size() < 10; ++at) {
    if (labels.values[at] == 8) expected.push_back(at);
  }
  std::vector<uint32_t> members;
  const SampleIndex index = scan().index;
  for (const Sample& sample : index.samples) {
    members.push_back(sample.member);
    EXPECT_EQ(sample.label, 8);
  }
  EXPECT_EQ(members, expected);
}

}  // namespace
}  // namespace calotype::test
