#include "core/run/checkpoint_index.h"

#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CheckpointIndex : public testing::Test {
 protected:
  CheckpointFolder make(int64_t step) const {
    CheckpointFolder checkpoint = checkpoint_at(run, step);
    create_folders(checkpoint.path() / "state");
    write_file(checkpoint.weights_file("predictor"), "weights");
    write_file(checkpoint.state_file("moments"), "moments");
    checkpoint.write_manifest(step);
    return checkpoint;
  }

  Workspace workspace;
  RunFolder run{workspace / "run"};
};

TEST_F(CheckpointIndex, EveryKindOfDamageIsNamed) {
  EXPECT_EQ(make(1).find_damage(), std::nullopt);
  write_file(make(2).weights_file("predictor"), "weightz");
  write_file(make(3).weights_file("predictor"), "wei");
  fs::remove(make(4).state_file("moments"));
  write_file(make(5).manifest_file(), "{\"format_ver");
  write_file(make(6).manifest_file(), "{}");
  fs::remove(make(7).manifest_file());
  Json manifest = read_json_file(make(8).manifest_file());
  manifest["step"] = 9;
  write_file(checkpoint_at(run, 8).manifest_file(), to_json_text(manifest));

  const CheckpointSearch search = newest_intact_checkpoint(run);
  EXPECT_EQ(search.intact->step(), 1);
  std::vector<std::string> damages(search.damaged.size());
  std::ranges::transform(search.damaged, damages.begin(), &DamagedCheckpoint::damage);
  EXPECT_THAT(damages,
              ElementsAre("manifest.json does not match its checksum", "manifest.json is missing",
                          "manifest.json is incomplete", "manifest.json cannot be read",
                          "state/moments is missing", "predictor.safetensors has 3 bytes instead of 7",
                          "predictor.safetensors does not match its checksum"));
  EXPECT_EQ(newest_intact_checkpoint(run, CheckpointFolder::Scope::Weights).intact->step(), 4);
}

TEST_F(CheckpointIndex, ARunWithOnlyDamagedCheckpointsIsNotStartedOver) {
  fs::remove(make(1).manifest_file());
  EXPECT_THAT(refusal_of([&] { newest_intact_checkpoint(run); }), HasSubstr("has no intact checkpoint"));
}

TEST_F(CheckpointIndex, ALaterFormatIsRefusedAndNotTakenForDamage) {
  make(1);
  write_file(make(2).manifest_file(), R"({"format_version": 999})");
  EXPECT_THAT(refusal_of([&] { newest_intact_checkpoint(run); }), HasSubstr("Use a newer Calotype"));
}

TEST_F(CheckpointIndex, RetentionKeepsTheNewestAndWhatIsNotItsOwn) {
  for (const int64_t step : {5, 10, 100'000'000}) make(step);
  set_aside({make(200'000'000), "torn"});
  workspace.write("run/checkpoints/step-00000005-best/note", "a user's copy");
  apply_retention(run, 0);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(5, 10, 100'000'000));
  apply_retention(run, 2);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(10, 100'000'000));
  EXPECT_EQ(std::distance(fs::directory_iterator(run.checkpoints()), {}), 4);
}

}  // namespace
}  // namespace calotype::test
