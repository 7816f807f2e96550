#include "tests/data_page/data_commands.h"
#include "tests/media/pictures.h"

namespace calotype::test {
namespace {

using namespace std::string_literals;

Json caption_edit(const std::string& name, const std::string& text) {
  return {{"ask", "caption"}, {"name", name}, {"text", text}};
}

TEST_F(MixedData, ACaptionKeepsItsFileAndItsForm) {
  const auto dog = [&](const std::string& name) { return workspace / "pictures/dogs" / name; };
  write_file(dog("0.txt"), "\xff\xfeo\0\r\0\n\0"s);
  write_file(dog("1.txt"), "caf\xe9");
  fs::permissions(dog("1.txt"), fs::perms::owner_read | fs::perms::owner_write);
  fs::rename(dog("2.txt"), dog("2.CAPTION"));
  fs::create_symlink(workspace.write("elsewhere.txt", "\xef\xbb\xbfold\n"), dog("3.txt"));

  const std::vector<Json> answers = served(config, {caption_edit("dogs/0.png", "a\né"),
                                                    caption_edit("dogs/1.png", "thé"),
                                                    caption_edit("dogs/1.png", "犬"),
                                                    caption_edit("dogs/2.png", "two"),
                                                    caption_edit("dogs/3.png", "new"),
                                                    caption_edit("dogs/4.png", "first"),
                                                    {{"ask", "list"}, {"search", "first"}}});
  ASSERT_EQ(answers.size(), 8U);
  EXPECT_EQ(read_file(dog("0.txt")),
            "\xff\xfe"
            "a\0\r\0\n\0\xe9\0\r\0\n\0"s);
  EXPECT_EQ(read_file(dog("1.txt")), "th\xe9");
  EXPECT_EQ(fs::status(dog("1.txt")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(answers[3]["error"], HasSubstr("windows-1252"));
  EXPECT_EQ(read_file(dog("2.CAPTION")), "two");
  EXPECT_FALSE(fs::exists(dog("2.txt")));
  EXPECT_TRUE(fs::is_symlink(dog("3.txt")));
  EXPECT_EQ(read_file(workspace / "elsewhere.txt"), "\xef\xbb\xbfnew\n");
  EXPECT_EQ(read_file(dog("4.txt")), "first");
  EXPECT_EQ(answers[7]["ids"], Json({6}));
}

TEST_F(MixedData, ACaptionReachesNoOtherPicture) {
  const auto dog = [&](const std::string& name) { return workspace / "pictures/dogs" / name; };
  const fs::path blob = workspace.write("blobs/5d41", "shared");
  for (const char* name : {"0.txt", "1.txt"}) {
    fs::remove(dog(name));
    fs::create_symlink(blob, dog(name));
  }
  fs::copy(dog("4.png"), dog("4.jpg"));
  served(config, {caption_edit("dogs/0.png", "own"), caption_edit("dogs/4.jpg", "twin")});
  EXPECT_EQ(read_file(dog("0.txt")), "own");
  EXPECT_EQ(read_file(dog("1.txt")), "shared");
  EXPECT_EQ(read_file(dog("4.jpg.txt")), "twin");
  EXPECT_FALSE(fs::exists(dog("4.txt")));
}

TEST_F(MixedData, ACaptionThatChangedOnDiskIsNotOverwritten) {
  const fs::path file = workspace / "pictures/cats/tall.txt";
  const Json read = answer_to({"caption", config, "cats/tall.png"});
  EXPECT_EQ(read["text"], "A tall cat");
  const std::vector<std::string> edit = {"caption", config,         "cats/tall.png", "--text",
                                         "-mine",   "--if-version", read["version"]};
  write_file(file, "Theirs\n");
  const Outcome refused = run_calotype(edit);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("changed on disk"));
  EXPECT_EQ(read_file(file), "Theirs\n");
  write_file(file, "A tall cat\n");
  EXPECT_EQ(run_calotype(edit).status, 0);
  EXPECT_EQ(read_file(file), "-mine\n");
}

TEST_F(MixedData, CaptionsInTablesAndArchivesAreShownButNotWritten) {
  workspace.write("pictures/cats/metadata.csv", "file_name,text\ntall.png,A tall cat\nwide.png,\n");
  run_tool({"tar", "-cf", workspace / "pictures/dogs/shard.tar", "-C", workspace / "pictures/dogs", "0.png",
            "0.txt"});
  const std::vector<Json> answers = served(config, {caption_edit("cats/tall.png", "x"),
                                                    caption_edit("dogs/shard.tar/0.png", "x"),
                                                    caption_edit("cats/wide.png", "its row has none"),
                                                    {{"ask", "detail"}, {"id", 8}}});
  ASSERT_EQ(answers.size(), 5U);
  EXPECT_THAT(answers[1]["error"], HasSubstr("cats/metadata.csv"));
  EXPECT_THAT(answers[2]["error"], HasSubstr("archive dogs/shard.tar"));
  EXPECT_EQ(read_file(workspace / "pictures/cats/tall.txt"), "A tall cat\n");
  EXPECT_EQ(read_file(workspace / "pictures/cats/wide.txt"), "its row has none");
  EXPECT_EQ(answers[4]["caption"], "a dog, number 0");
  EXPECT_EQ(answers[4]["pictures"].size(), 1U);
}

}  // namespace
}  // namespace calotype::test
