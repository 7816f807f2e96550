#include <sys/stat.h>

#include "core/config/yaml_edit.h"
#include "tests/remote/remote_fixture.h"

namespace calotype::test {
namespace {

using RemoteTraining = OverSsh;

std::string grey_picture(char level) {
  return "P5 28 28 255\n" + std::string(28 * 28, level);
}

ino_t inode_of(const fs::path& file) {
  struct stat facts{};
  EXPECT_EQ(::stat(file.c_str(), &facts), 0) << file;
  return facts.st_ino;
}

TEST_F(RemoteTraining, WhatTheHostRefusesLeavesNothingBehind) {
  const Outcome missing = launch({"data.path=~/no pictures here"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, AllOf(HasSubstr((server->home() / "no pictures here").string()),
                                 HasSubstr("does not exist on lab"), HasSubstr("--copy-data")));
  // This one exists there and not here, and only the worker can tell that it holds nothing.
  create_folders(server->home() / "no pictures here");
  const Outcome empty = launch({"data.path=~/no pictures here"});
  EXPECT_EQ(empty.status, 2);
  EXPECT_THAT(empty.err,
              AllOf(HasSubstr("on lab: "), HasSubstr((server->home() / "no pictures here").string())));
  EXPECT_THAT(launch({}, {"--host", "lab"}).err, HasSubstr("given twice"));
  EXPECT_THAT(launch({"data.path=" + workspace.write("list.csv", "").string()}, {"--copy-data"}).err,
              HasSubstr("a list whose pictures may lie anywhere"));
  EXPECT_FALSE(fs::exists(run.path()));
  EXPECT_THAT(list_runs(), testing::IsEmpty());
}

TEST_F(RemoteTraining, TheHostSaysWhatItsOwnModelIs) {
  ASSERT_EQ(launch({"train.steps=1"}).status, 0);
  ASSERT_EQ(final_state(), "finished");
  fs::rename(original().path(), server->home() / "only there");
  const fs::path tuning = workspace.write(
      "tuning.yaml", cat("model: {path: ~/only there}\ntrain: {steps: 1, threads: 1}\npreview: {every: 0}\n",
                         "data: {resolution: 28, batch_size: 2, max_samples: 100, path: ",
                         (fashion_mnist() / "t10k-images-idx3-ubyte.gz").string(), "}\n"));
  const Outcome absent = run_calotype({"train", tuning, "--host", "lab", "--set", "model.path=~/nowhere"});
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.err,
              HasSubstr(cat("on lab, ", (server->home() / "nowhere").string(), " does not exist")));
  const Outcome tuned = run_calotype({"train", tuning, "--host", "lab"});
  ASSERT_EQ(tuned.status, 0) << tuned.err;
  run = RunFolder(std::string(trim(tuned.out)));
  EXPECT_EQ(final_state(), "finished");
}

TEST_F(RemoteTraining, CopiesOnlyWhatChangedOfADataset) {
  const fs::path pictures = workspace / R"(my "pictures" $1 * it's)";
  for (int index = 0; index < 4; ++index)
    workspace.write(pictures / cat("class ", index % 2, "/", index, ".pgm"),
                    grey_picture(static_cast<char>(index)));
  fs::create_symlink(workspace.write("outside.pgm", grey_picture('x')), pictures / "class 0/linked.pgm");
  const auto train_copy = [&](int steps) {
    const Outcome outcome =
        launch({"data.path=" + pictures.string(), cat("train.steps=", steps)}, {"--copy-data"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(final_state(), "finished");
    return fs::path(typed_keys(read_file(run.config_file())).at("data.path").text);
  };
  const fs::path copy = train_copy(2);
  EXPECT_TRUE(is_inside(copy / "class 0/linked.pgm", server->home()));
  EXPECT_EQ(files_under(copy), files_under(pictures));

  const ino_t unchanged = inode_of(copy / "class 0/0.pgm");
  fs::rename(pictures / "class 1/1.pgm", pictures / "class 1/renamed.pgm");
  EXPECT_EQ(train_copy(4), copy);
  EXPECT_EQ(files_under(copy), files_under(pictures));
  EXPECT_EQ(inode_of(copy / "class 0/0.pgm"), unchanged);
  EXPECT_THAT(steps_of("start"), ElementsAre(0, 2));  // the same --run went on
}

}  // namespace
}  // namespace calotype::test
