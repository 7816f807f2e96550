#include <sys/stat.h>

#include <set>

#include "core/base/text.h"
#include "core/data/sources/sample_reader.h"
#include "tests/sources/dataset_folder.h"
#include "tests/support/process.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Pair;

class Folders : public DatasetFolder {
 protected:
  ByName repeats() const {
    return each([](const SampleIndex&, const Sample& sample) { return cat(sample.repeats); });
  }
  std::set<std::string> held_out() const {
    std::set<std::string> names;
    for (const auto& [name, held] :
         each([](const SampleIndex&, const Sample& sample) { return cat(sample.held_out); })) {
      if (held == "1") names.insert(name);
    }
    return names;
  }
};

TEST_F(Folders, AwkwardNamesFindTheirCaptions) {
  add_pictures({"a.b.png", "a.png", "LOUD.PNG", "png.jpg", "bare", "猫 [1]*.png", "caf\xe9.png"});
  write("a.b.txt", "dots");
  write("a.caption", "caption");
  write("loud.TXT", "loud");
  write("png.jpg.txt", "wrong extension");
  write("猫 [1]*.txt", "unicode");
  const ByName expected = {
      {"a.b.png", "dots"}, {"a.png", "caption"},       {"LOUD.PNG", "loud"}, {"png.jpg", "wrong extension"},
      {"bare", ""},        {"猫 [1]*.png", "unicode"}, {"caf\xe9.png", ""}};
  EXPECT_EQ(captions(), expected);
  EXPECT_THAT(skipped(), IsEmpty());
}

TEST_F(Folders, SystemFilesAreIgnoredAndOthersCounted) {
  add_pictures({"a.png", "._a.png", ".cache/b.png", "__MACOSX/c.png", "@eaDir/d.png", "Thumbs.db", "a.png~"});
  write("notes.txt", "no picture has this name");
  write("a.ogg", "OggS");
  EXPECT_THAT(captions(), ElementsAre(Key("a.png")));
  EXPECT_THAT(skipped(), IsEmpty());
  EXPECT_THAT(scan().findings.other_files, ElementsAre(Pair("ogg", 1), Pair("txt", 1)));
}

TEST_F(Folders, NoPictureIsDroppedSilently) {
  add_pictures({"good.png"});
  write("cut.png", png_of(gradient(64, 64)).substr(0, 100));
  write("drawing.svg", "<svg/>");
  write("empty.jpg", "");
  write("page.jpg", "<html>404</html>");
  fs::create_symlink("nowhere.png", root / "link.png");
  fs::create_directory_symlink(".", root / "loop");
  ASSERT_EQ(mkfifo((root / "pipe.png").c_str(), 0600), 0);
  EXPECT_THAT(captions(), ElementsAre(Key("good.png")));
  EXPECT_THAT(
      skipped(),
      ElementsAre(Pair("cut.png", HasSubstr("cut short")), Pair("drawing.svg", HasSubstr("vector")),
                  Pair("empty.jpg", "it is empty"), Pair("link.png", "it does not exist"),
                  Pair("loop", HasSubstr("read already")), Pair("page.jpg", HasSubstr("not a picture")),
                  Pair("pipe.png", "it is not an ordinary file")));
}

TEST_F(Folders, NestingHasALimit) {
  std::string deep;
  for (int depth = 0; depth < 70; ++depth) deep += "d/";
  add_pictures({"a.png", deep + "b.png"});
  EXPECT_THAT(skipped(), ElementsAre(Pair(testing::_, "it lies over 64 folders deep")));
}

TEST_F(Folders, NothingUsableIsRefusedWithTheReasons) {
  write("a.jpg", "");
  EXPECT_THAT(refusal(), HasSubstr("has no usable pictures.\n  a.jpg: it is empty"));
  options.sources = {{workspace / "dta"}};
  EXPECT_THAT(refusal(), HasSubstr("does not exist. Did you mean " + root.string()));
}

TEST_F(Folders, TopFoldersAreClassesAtAnyDepth) {
  add_pictures({"all/2/a.png", "all/10/deep/b.png", "all/train/c.png", "all/d.png"});
  EXPECT_THAT(scan().index.class_names, ElementsAre("10", "2", "train", "unlabelled"));
  EXPECT_EQ(classes()["all/10/deep/b.png"], "10");
}

TEST_F(Folders, ClassNamesReorderOrRename) {
  add_pictures({"cat/a.png", "dog/b.png"});
  options.class_names = {"fox", "dog", "cat"};
  EXPECT_EQ(scan().index.samples[0].label, 2);
  options.class_names = {"Katze", "Hund"};
  EXPECT_EQ(classes()["dog/b.png"], "Hund");
  options.class_names = {"cat", "dgo"};
  EXPECT_THAT(refusal(), HasSubstr("data.class_names lacks 'dog'"));
  options.class_names = {"Katze"};
  EXPECT_THAT(refusal(), HasSubstr("has 1 name, but the dataset has 2 classes"));
}

TEST_F(Folders, KohyaFoldersGiveRepeatsAndFallbackCaptions) {
  add_pictures({"10_red_fox/a.png", "10_red_fox/b.png", "0.5_owl/c.png", "0_off/d.png", "2024_trip/e.png"});
  write("10_red_fox/b.txt", "its own");
  EXPECT_THAT(repeats(), ElementsAre(Pair("0.5_owl/c.png", "0.5"), Pair("10_red_fox/a.png", "10"),
                                     Pair("10_red_fox/b.png", "10"), Pair("2024_trip/e.png", "1")));
  EXPECT_EQ(captions()["10_red_fox/a.png"], "red_fox");
  EXPECT_EQ(captions()["10_red_fox/b.png"], "its own");
  EXPECT_THAT(skipped(), ElementsAre(Pair("0_off/d.png", HasSubstr("data.folder_repeats"))));
  options.folder_repeats = false;
  EXPECT_THAT(repeats(), testing::AllOf(testing::SizeIs(5), testing::Each(Pair(testing::_, "1"))));
}

TEST_F(Folders, SourcesShareClassesByName) {
  add_pictures({"one/cat/a.png", "one/dog/b.png", "two/ant/c.png", "two/2_dog/d.png"});
  options.sources = {{root / "one"}, {.path = root / "two", .repeats = 1.5}};
  EXPECT_THAT(scan().index.class_names, ElementsAre("ant", "cat", "dog"));
  EXPECT_EQ(repeats()["2_dog/d.png"], "3");
}

TEST_F(Folders, SplitFoldersAreHeldOut) {
  add_pictures({"train/cat/a.png", "train/dog/b.png", "val/dog/c.png", "test/cat/d.png"});
  EXPECT_THAT(held_out(), ElementsAre("val/dog/c.png"));
  EXPECT_EQ(classes()["val/dog/c.png"], "dog");
  EXPECT_THAT(skipped(), ElementsAre(Pair("test", HasSubstr("test split"))));
}

TEST_F(Folders, TheValidationShareGoesByContent) {
  for (int number = 0; number < 20; ++number) add_pictures({cat(number, ".png")});
  options.validation_fraction = 0.2;
  std::set<std::string> expected = held_out();
  ASSERT_EQ(expected.size(), 4);
  fs::copy_file(root / *expected.begin(), root / "copy.png");
  EXPECT_TRUE(held_out().contains("copy.png"));
  options.validation_fraction = 0.999;
  EXPECT_THAT(refusal(), HasSubstr("none to train on"));
}

TEST_F(Folders, MasksPairWithTheirPictures) {
  add_pictures({"a.png", "b.png", "c.png", "d.png", "lost-masklabel.png"});
  write("a-masklabel.png", png_of(Image::filled(12, 8, 1, 51)));
  write("masks/b.PNG", png_of({3, 2, 3, {102, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}}));
  write("masks/d.png", png_of(Image::filled(8, 12, 1, 0)));
  options.sources[0].masks = root / "masks";
  const ByName first_weights = each([](const SampleIndex& index, const Sample& sample) {
    const auto mask = read_mask(index, sample, std::nullopt);
    return mask ? std::to_string(mask->pixels[0]) : "none";
  });
  EXPECT_THAT(first_weights, ElementsAre(Pair("a.png", "51"), Pair("b.png", "102"), Pair("c.png", "none")));
  EXPECT_THAT(skipped(), ElementsAre(Pair("d.png", HasSubstr("another shape")),
                                     Pair("lost-masklabel.png", HasSubstr("no picture uses it"))));
}

TEST_F(Folders, ClipsGiveFramesAndBmpAPicture) {
  const std::vector<std::string> frames = {"convert", "-delay", "10",      "-size",
                                           "8x6",     "xc:red", "xc:lime", "xc:blue"};
  add_pictures({"a.png"});
  auto command = frames;
  command.push_back(root / "clip.gif");
  run_tool(command);
  run_tool({"convert", root / "a.png", root / "a.bmp"});
  write("clip.txt", "lights");
  const auto first_pixels = [&] {
    const SampleIndex index = scan().index;
    std::vector<std::string> found;
    for (const Sample& sample : index.samples) {
      const std::vector<uint8_t> pixels = read_picture(index, sample, {}).colour.pixels;
      found.push_back(cat(index.caption(sample), " ", +pixels[0], " ", +pixels[1], " ", +pixels[2]));
    }
    return found;
  };
  EXPECT_THAT(first_pixels(), ElementsAre(" 30 40 30", " 30 40 30", "lights 0 255 0"));
  options.clip_frames = 8;
  EXPECT_THAT(first_pixels(),
              ElementsAre(testing::_, testing::_, "lights 255 0 0", "lights 0 255 0", "lights 0 0 255"));
}

TEST_F(Folders, TheFingerprintFollowsWhatTrainingSees) {
  add_pictures({"a.png", "b.png"});
  std::set<uint64_t> prints = {scan().index.fingerprint()};
  options.threads = 1;
  fs::rename(root, workspace / "moved");
  options.sources = {{workspace / "moved"}};
  EXPECT_TRUE(prints.contains(scan().index.fingerprint()));
  workspace.write("moved/a.txt", "new");
  EXPECT_TRUE(prints.insert(scan().index.fingerprint()).second);
  workspace.write("moved/b.png", png_of(gradient(12, 8, 9)));
  EXPECT_TRUE(prints.insert(scan().index.fingerprint()).second);
}

TEST_F(Folders, AFileThatChangesAfterTheScanIsNoticed) {
  add_pictures({"a.png"});
  const SampleIndex index = scan().index;
  add_pictures({"a.png"});
  EXPECT_EQ(reason_of([&] { read_picture(index, index.samples[0], {}); }),
            "it changed after the run started");
}

TEST_F(Folders, WhatIsRememberedOfFilesIsNeverStale) {
  add_pictures({"a.png", "b.png"});
  const auto records = [&] { return fs::directory_iterator(options.cache_folder / "scans"); };
  ASSERT_TRUE(eventually(
      [&] { return scan().index.samples.size() == 2 && !SliceReader({root / "b.png"}).is_fresh(); }));
  const uint64_t before = scan().index.fingerprint();
  EXPECT_EQ(scan().index.fingerprint(), before);

  std::string record = read_file(records()->path());
  record[9] ^= 1;
  write_file(records()->path(), record);
  EXPECT_EQ(scan().index.fingerprint(), before);

  const auto written = fs::last_write_time(root / "b.png");
  write("b.png", std::string(fs::file_size(root / "b.png"), 'x'));
  fs::last_write_time(root / "b.png", written);
  EXPECT_THAT(skipped(), ElementsAre(Key("b.png")));
}

TEST_F(Folders, TheScanStopsAtMaxSamplesOrOnRequest) {
  add_pictures({"a.png", "c.png", "d.png"});
  write("b.png", "");
  options.max_samples = 2;
  EXPECT_THAT(captions(), ElementsAre(Key("a.png"), Key("c.png")));
  options.progress = [](const TaskProgress& progress) {
    if (progress.done > 0) throw InputError("stopped");
  };
  EXPECT_EQ(refusal(), "stopped");
}

}  // namespace
}  // namespace calotype::test
