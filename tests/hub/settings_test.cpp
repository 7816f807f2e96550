#include "core/hub/settings.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "core/config/values.h"
#include "core/hub/checksum.h"
#include "core/hub/model_files.h"
#include "tests/hub/mock_hub.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

TEST(HubSettings, TheCacheAndTheTokenAreFoundAsPythonFindsThem) {
  const Workspace space;
  forget_hub_variables();
  EXPECT_EQ(HubSettings::from_environment().cache, space / ".cache/huggingface/hub");
  EXPECT_EQ(HubSettings::from_environment().token, "");
  ::setenv("HF_HOME", "${XDG_DATA_HOME}/hf", 1);
  space.write(".data/hf/token", "from-file\r\n");
  EXPECT_EQ(HubSettings::from_environment().cache, space / ".data/hf/hub");
  EXPECT_EQ(HubSettings::from_environment().token, "from-file");
  ::setenv("HF_HUB_CACHE", "$XDG_DATA_HOME/$NOT_SET", 1);
  ::setenv("HF_TOKEN", "from-variable", 1);
  EXPECT_EQ(HubSettings::from_environment().cache, space / ".data/$NOT_SET");
  EXPECT_EQ(HubSettings::from_environment().token, "from-variable");
  ::setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
  EXPECT_EQ(HubSettings::from_environment().token, "");
  ::unsetenv("HF_HUB_DISABLE_IMPLICIT_TOKEN");
  ::setenv("HF_TOKEN", "secret\nline", 1);
  EXPECT_THAT(refusal_of(HubSettings::from_environment),
              AllOf(testing::HasSubstr("HF_TOKEN"), Not(testing::HasSubstr("secret"))));
}

TEST(HubHash, MatchesGitAndSha256sum) {
  const Workspace space;
  const File file(space.write("file", "abc"), O_RDONLY);
  EXPECT_EQ(hub_hash(file, HubHash::GitSha1), "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f");
  EXPECT_EQ(hub_hash(file, HubHash::Sha256),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(HubName, HasAnOwnerANameAndNoWayUp) {
  for (const char* name : {"a/b", "a/b/c/d.pth.tar", "a/b@v1.0", "a/b/c@refs/pr/1"}) {
    EXPECT_TRUE(looks_like_hub_name(name)) << name;
  }
  for (const char* name : {"a", "a@b/c", "/a/b", "a/../b", "a/b@", "a/b@../c", "a/b@c@d", "./a", "a/b c"}) {
    EXPECT_FALSE(looks_like_hub_name(name)) << name;
  }
}

TEST(HubProgress, ALineForEachTenthOfALargeFile) {
  std::vector<std::string> lines;
  const auto report = progress_in_lines([&](const std::string& line) { lines.push_back(line); });
  report({.file = "a/b/config.json", .done = 1, .total = 2});
  for (uint64_t done = 1; done <= 100; ++done) report({"a/b/m", done * 1'000'000, 100'000'000});
  EXPECT_EQ(lines.size(), 11U);
  EXPECT_EQ(lines.back(), "Downloading a/b/m: 100% of 100 MB");
}

}  // namespace
}  // namespace calotype::test
