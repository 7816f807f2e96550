// What the files hold is checked by the real TensorBoard, in tests/interop.
#include <gmock/gmock.h>

#include "core/run/checkpoint_index.h"
#include "core/run/tensorboard_log.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

std::map<std::string, std::string> files_in(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::directory_iterator(folder)) files[entry.path().filename()] = read_file(entry);
  return files;
}

TEST(TensorBoard, TurnedOnAtAResumeItWritesWhatTheCommandDoes) {
  const SmallRun small;
  ASSERT_EQ(small.train({"train.steps=6"}).status, 0);
  EXPECT_FALSE(fs::exists(tensorboard_folder(small.run)));
  fs::remove_all(checkpoint_at(small.run, 6).path());
  ASSERT_EQ(small.train({"train.steps=7", "log.tensorboard=true", "preview.every=7"}).status, 0);

  const fs::path copy = small.workspace / "board";
  const Json report = small.control("tensorboard", {"--out", copy, "--json"}).json();
  EXPECT_EQ(report["steps"], 7);
  EXPECT_EQ(report["abandoned_steps"], 2);
  EXPECT_EQ(report["previews"], 1);
  EXPECT_EQ(report["files"].size(), 2);
  EXPECT_TRUE(files_in(copy) == files_in(tensorboard_folder(small.run)));

  const TensorBoardLog trainer(small.run, copy, TensorBoardLog::IfBusy::Refuse);
  const Outcome second = small.control("tensorboard", {"--out", copy});
  EXPECT_EQ(second.status, kExitBadInput);
  EXPECT_THAT(second.err, HasSubstr("is being written"));
}

TEST(TensorBoard, AFailureToWriteIsOneWarning) {
  const SmallRun small;
  ASSERT_EQ(small.train({"train.steps=1"}).status, 0);
  write_file(tensorboard_folder(small.run), "in the way");
  const Outcome outcome = small.train({"train.steps=4", "log.tensorboard=true"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(small.status().state, RunState::Finished);
  EXPECT_EQ(
      std::ranges::count_if(small.events("message"),
                            [](const Json& message) {
                              return message["text"].get<std::string>().starts_with("TensorBoard's files");
                            }),
      1);
  EXPECT_THAT(small.control("tensorboard").err, HasSubstr("is a file. Give --out a folder"));
}

TEST(TensorBoard, TheCommandPassesOverDamageAndKeepsOutOfTheDataset) {
  const SmallRun small;
  create_folders(small.run.path());
  small.run.write_identity();
  EXPECT_EQ(small.control("tensorboard", {"--json"}).json()["steps"], 0);

  write_file(small.run.events_file(), R"({"type":"start","time":1,"attempt":1,"step":0}
["start"]
{"type":"step","time":2,"attempt":1,"step":1,"metrics":{"loss":null,"odd":"text"}}
{"type":"step","time":2,"attempt":1,"step":"two"}
{"type":"preview","time":2,"attempt":1,"step":1}
{"type":"start","time":3,"attempt":2,"st)");
  const Json report = small.control("tensorboard", {"--json"}).json();
  EXPECT_EQ(report["steps"], 1);
  EXPECT_EQ(report["previews"], 0);

  write_file(small.run.config_file(), "model: {family: nit}\ndata: {path: ../pictures}\n");
  create_folders(small.workspace / "pictures");
  const Outcome inside = small.control("tensorboard", {"--out", small.workspace / "pictures/board"});
  EXPECT_EQ(inside.status, kExitBadInput);
  EXPECT_TRUE(fs::is_empty(small.workspace / "pictures"));
}

}  // namespace
}  // namespace calotype::test
