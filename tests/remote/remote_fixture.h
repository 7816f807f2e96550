#pragma once

#include <gmock/gmock.h>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "core/run/preview_index.h"
#include "tests/support/needs.h"
#include "tests/support/small_run.h"
#include "tests/support/ssh_server.h"

namespace calotype::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// A small run whose folder, `run`, is to be the mirror, and a host called `lab`.
class OverSsh : public testing::Test, protected SmallRun {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(SshServer::obstacle());
    server.emplace(workspace / "server");
    save_host(server->host("lab"));
  }

  /// `calotype train` on lab, with each of `settings` after --set, and `flags`.
  Outcome launch(const std::vector<std::string>& settings, const std::vector<std::string>& flags = {}) const {
    std::vector<std::string> command = train_command(settings);
    command.insert(command.end(), {"--host", "lab"});
    command.insert(command.end(), flags.begin(), flags.end());
    return Process(command).wait();
  }
  RunFolder original() const { return SshServer::original_of(run); }
  Json asked_status() const { return control("status", {"--json"}).json(); }
  /// Waits for the run to end, as a user would.
  std::string final_state() const {
    EXPECT_EQ(control("sync", {"--follow"}).status, 0);
    return state_name(status().state) + (status().state == RunState::Finished ? "" : ": " + status().reason);
  }

  std::optional<SshServer> server;
};

/// Every file under a folder, by its relative path.
inline std::map<std::string, std::string> files_under(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry.path());
  }
  return files;
}

}  // namespace calotype::test
