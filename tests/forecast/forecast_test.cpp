// `calotype check --no-download` and `--time`.
#include <gmock/gmock.h>

#include "core/base/text.h"
#include "tests/hub/mock_hub.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

TEST(Forecast, AModelIsSizedButNotFetchedUntilItIsAskedFor) {
  const SmallRun small;
  forget_hub_variables();
  ::setenv("HF_HOME", (small.workspace / "hub").c_str(), 1);
  MockHub mock;
  ::setenv("HF_ENDPOINT", mock.hub().url().c_str(), 1);
  const fs::path model = source_path("tests/reference/flux2/model");
  std::map<std::string, std::string> files;
  uint64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(model)) {
    if (!entry.is_regular_file()) continue;
    files[entry.path().lexically_relative(model)] = read_file(entry);
    // The lists of files are fetched in order to size the rest.
    if (!entry.path().string().ends_with("index.json")) bytes += entry.file_size();
  }
  mock.publish(files);
  const fs::path config = small.workspace.write(
      "lora.yaml",
      cat("model: {family: flux2, path: acme/tiny}\nlora: {rank: 2}\ntrain: {threads: 1}\n",
          "data: {resolution: 64, path: ", source_path("tests/reference/flux2/data").string(), "}\n"));

  const Json before = run_calotype({"check", config, "--no-download", "--json"}).json();
  EXPECT_EQ(before["downloads"],
            Json::array({{{"key", "model.path"}, {"name", "acme/tiny"}, {"bytes", bytes}}}));
  EXPECT_EQ(before["samples"], 5);
  EXPECT_FALSE(before.contains("memory_bytes"));
  EXPECT_THAT(mock.storage().take_requests(), testing::IsEmpty());

  ::setenv("HF_HUB_OFFLINE", "1", 1);
  EXPECT_THAT(run_calotype({"check", config, "--no-download"}).out, HasSubstr("acme/tiny: of unknown size"));
  ::unsetenv("HF_HUB_OFFLINE");

  const Json fetched = run_calotype({"check", config, "--json"}).json();
  EXPECT_TRUE(fetched["downloads"].empty());
  mock.hub().take_requests();
  const Json after = run_calotype({"check", config, "--no-download", "--json"}).json();
  EXPECT_EQ(after["memory_bytes"], fetched["memory_bytes"]);
  EXPECT_THAT(mock.hub().take_requests(), testing::IsEmpty());
}

TEST(Forecast, TheTimeIsMeasuredWithoutARun) {
  const SmallRun small;
  const Outcome timed = run_calotype({"check", small.config, "--time", "--json", "--set", "train.steps=2"});
  ASSERT_EQ(timed.status, 0) << timed.err;
  EXPECT_GT(timed.json()["step_seconds"].get<double>(), 0);
  EXPECT_EQ(timed.json()["steps"], 2);
  EXPECT_TRUE(list_runs().empty());
  const Outcome many = run_calotype({"check", small.config, "--time", "--set", "parallel.ranks=2"});
  EXPECT_EQ(many.status, kExitBadInput);
  EXPECT_THAT(many.err, HasSubstr("--time measures one rank"));
}

}  // namespace
}  // namespace calotype::test
