#pragma once

#include <optional>
#include <string>

#include "core/remote/hosts.h"
#include "core/run/run_folder.h"
#include "tests/support/process.h"

namespace calotype::test {

/// Debian's sshd on a loopback port, with keys, known hosts, an ssh config and a home folder of its own.
/// Nothing of the user's is read.
class SshServer {
 public:
  /// Why a test cannot have one, if it cannot.
  static std::optional<std::string> obstacle();

  /// Makes `folder`, and starts. `settings` are further lines of sshd_config.
  explicit SshServer(fs::path folder, const std::string& settings = "");
  SshServer(const SshServer&) = delete;
  SshServer& operator=(const SshServer&) = delete;
  /// Also ends the runs that were started through it.
  ~SshServer();

  /// A profile that reaches it, and the `calotype` that was built beside the tests.
  Host host(const std::string& name) const;
  /// What a login has as HOME. Its name has a space and a dollar in it.
  fs::path home() const { return folder_ / "their $home"; }
  fs::path known_hosts() const { return folder_ / "known_hosts"; }
  fs::path authorized_keys() const { return folder_ / "authorized_keys"; }
  /// The run folder that a mirror stands for.
  static RunFolder original_of(const RunFolder& mirror);

  /// Kills the server and its connections. What those started lives on.
  void cut();
  void start();

 private:
  fs::path folder_;
  int port_ = 0;
  std::optional<Process> sshd_;
};

}  // namespace calotype::test
