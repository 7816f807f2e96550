#include "core/base/text.h"
#include "core/data/sources/sample_reader.h"
#include "core/data/sources/shard_source.h"
#include "tests/sources/dataset_folder.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;

class Shards : public DatasetFolder {
 protected:
  Shards() {
    const std::vector<std::pair<std::string, std::string>> members = {
        {"__meta__", "ignored"},
        {"d/a.PNG", png_of(gradient(12, 8, 1))},
        {"d/a.seg.png", png_of(gradient(12, 8, 2))},
        {"d/a.txt", "first\r\n"},
        {"d/a.cls", "1\n"},
        {"d/a.pkl", "never read"},
        {long_key + ".json", R"({"caption": "second"})"},
        {long_key + ".jpg", png_of(gradient(12, 8, 3))},
        {"z.png", std::string(3000, 'x')}};
    for (const auto& [name, bytes] : members) {
      workspace.write("members/" + name, bytes);
      names.push_back(name);
    }
    create_folders(root);
  }

  void pack(const std::string& shard, const std::string& format = "gnu") const {
    std::vector<std::string> command = {
        "tar", "-H", format, "-caf", root / shard, "-C", workspace / "members"};
    command.insert(command.end(), names.begin(), names.end());
    run_tool(command);
  }

  const std::string long_key = "é" + std::string(120, 'b');
  std::vector<std::string> names;
};

TEST_F(Shards, MembersWithOneKeyFormASample) {
  for (const auto& [shard, format] : {std::pair{"s.tar", "gnu"}, {"s.tar", "pax"}, {"s.tar.gz", "gnu"}}) {
    pack(shard, format);
    options.sources = {{root / shard}};
    const SampleIndex index = scan().index;
    ASSERT_EQ(index.samples.size(), 2) << format;
    EXPECT_EQ(read_picture(index, index.samples[1], {}).colour, gradient(12, 8, 3));
    EXPECT_EQ(read_picture(index, index.samples[0], {}).colour, gradient(12, 8, 1));
    EXPECT_EQ(index.samples[0].label, 1);
    EXPECT_THAT(captions(), ElementsAre(Pair(cat(shard, "/d/a.PNG"), "first"),
                                        Pair(cat(shard, "/", long_key, ".jpg"), "second")));
    EXPECT_THAT(skipped(), ElementsAre(Pair(cat(shard, "/d/a.seg.png"), HasSubstr("shares its key")),
                                       Key(cat(shard, "/z.png"))));
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(root), {}), 2) << "nothing is unpacked into the dataset";
}

TEST_F(Shards, ALinkIsReported) {
  fs::create_symlink("d/a.PNG", workspace / "members/link.png");
  names.emplace_back("link.png");
  pack("s.tar");
  EXPECT_THAT(skipped()["s.tar/link.png"], HasSubstr("is a link"));
}

TEST_F(Shards, AFolderOrAPatternNamesSeveral) {
  for (const char* shard : {"x-008.tar", "x-009.tar", "x-010.tar"}) pack(shard);
  EXPECT_EQ(captions().size(), 6);
  options.sources = {{root / "x-{009..010}.tar"}};
  EXPECT_EQ(captions().size(), 4);
  options.sources = {{root / "x-{009..011}.tar"}};
  EXPECT_THAT(refusal(), HasSubstr("x-011.tar does not exist"));
  EXPECT_THAT(expand_shard_list("a{8..10}::{b,c}{x}"), ElementsAre("a8", "a9", "a10", "b{x}", "c{x}"));
}

TEST_F(Shards, AShardCutShortKeepsWhatItHas) {
  pack("s.tar");
  pack("t.tar.gz");
  const std::string whole = read_file(root / "s.tar");
  write("s.tar", whole.substr(0, whole.find("xxxx") + 100));
  write("t.tar.gz", read_file(root / "t.tar.gz").substr(0, 200));
  EXPECT_EQ(captions().size(), 2);
  for (const char* name : {"s.tar", "s.tar/z.png", "t.tar.gz"})
    EXPECT_THAT(skipped()[name], HasSubstr("cut short")) << name;
}

using Idx = DatasetFolder;

TEST_F(Idx, FashionMnistIsFoundInItsFolder) {
  options.sources = {{fashion_mnist()}};
  const SampleIndex index = scan().index;
  ASSERT_EQ(index.samples.size(), 60'000);
  EXPECT_EQ(index.class_names.size(), 10);
  EXPECT_EQ(index.samples[0].label, 9);  // the ankle boot that opens every tutorial
  const Image boot = read_picture(index, index.samples[0], {}).colour;
  EXPECT_EQ(size_of(boot), (Size{28, 28}));
  EXPECT_EQ(boot.channels, 1);
}

TEST_F(Idx, LabelsMustMatchThePictures) {
  using namespace std::string_view_literals;
  write("a-images-idx3-ubyte", "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2wxyz"sv);
  EXPECT_THAT(classes(), ElementsAre(Pair("a-images-idx3-ubyte#0", ""), Key("a-images-idx3-ubyte#1")));
  write("a-labels-idx1-ubyte", "\0\0\x08\1\0\0\0\3\0\1\2"sv);
  EXPECT_THAT(refusal(), HasSubstr("holds 2 pictures"));
}

}  // namespace
}  // namespace calotype::test
