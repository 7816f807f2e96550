#include "core/base/files.h"

#include <gmock/gmock.h>

#include "core/base/hash.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

int64_t entry_count(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(StagedFolder, AppearsOnlyWhenCommittedAndReplacesTheOldOne) {
  const Workspace workspace;
  workspace.write("parent/folder/old", "old");
  {
    const StagedFolder dropped(workspace / "parent/folder");
    write_file(dropped.path() / "new", "new");
  }
  EXPECT_TRUE(fs::exists(workspace / "parent/folder/old"));
  {
    StagedFolder staged(workspace / "parent/folder");
    write_file(staged.path() / "new", "new");
    EXPECT_FALSE(fs::exists(workspace / "parent/folder/new"));
    staged.commit();
  }
  EXPECT_EQ(read_file(workspace / "parent/folder/new"), "new");
  EXPECT_EQ(entry_count(workspace / "parent/folder"), 1);
  EXPECT_EQ(entry_count(workspace / "parent"), 1);
}

TEST(Files, AFailedAtomicWriteLeavesNothingBehind) {
  const Workspace workspace;
  workspace.write("parent/taken/file", "");
  EXPECT_THROW(write_file_atomically(workspace / "parent/taken", "text"), IoError);
  EXPECT_EQ(entry_count(workspace / "parent"), 1);
}

TEST(Files, AFileHashesAsItsBytesDo) {
  const Workspace workspace;
  const std::string bytes(700'001, 'x');
  EXPECT_EQ(hash_file(workspace.write("big", bytes)), hash_bytes(bytes));
  EXPECT_EQ(to_hex(hash_bytes("")), "2d06800538d394c2");  // XXH3's published value
}

TEST(Paths, AreReadAsAShellReadsThem) {
  const Workspace workspace;
  workspace.write("real/inner/file", "");
  fs::create_directory_symlink(workspace / "real/inner", workspace / "link");
  EXPECT_EQ(resolve_path("~/a/", "/base"), home_folder() / "a");
  EXPECT_EQ(resolve_path("./a/../b", "/base"), "/base/b");
  EXPECT_EQ(resolve_path("link/../x", workspace.path()), workspace / "real/x");
  EXPECT_TRUE(is_inside(workspace / "link/new/run", workspace / "real"));
  EXPECT_FALSE(is_inside(workspace / "real-not", workspace / "real"));
}

TEST(JsonText, DeepNestingIsRefusedAndBadBytesAreSurvived) {
  EXPECT_THAT(refusal_of([] { parse_json(std::string(100'000, '['), "f.json"); }),
              testing::HasSubstr("f.json: JSON nests"));
  EXPECT_EQ(parse_json('"' + std::string(1000, '[') + '"', "f.json").get<std::string>().size(), 1000U);
  EXPECT_EQ(to_json_text({"\xff", std::nan("")}), "[\"\xEF\xBF\xBD\",null]");
}

}  // namespace
}  // namespace calotype::test
