#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/remote/ssh.h"

namespace calotype {

/// What a `calotype` command did on a host.
struct RemoteOutcome {
  int status = 0;
  std::string out;
  std::string err;
};

using ReportBytes = std::function<void(uint64_t done, uint64_t total)>;

/// One SSH connection to the `calotype` of a host (agent.h). After a ConnectionError it is of no more use.
class Session {
 public:
  /// Throws ConnectionError, also if Calotype is missing there or too different.
  explicit Session(const Host& host);

  const Host& host() const { return script_.host(); }
  /// What the agent said of itself: version, machine, address, folder and free_bytes.
  const Json& greeting() const { return greeting_; }
  fs::path folder() const { return greeting_.at("folder").get<std::string>(); }

  /// Throws std::runtime_error if the agent could not do it.
  Json ask(const Json& request);
  /// Raw bytes that the last answer announced.
  std::string receive_bytes(size_t count);

  /// Runs `calotype ARGUMENTS...` there, for as long as it takes.
  RemoteOutcome run(const std::vector<std::string>& arguments);
  /// Writes a small text file there, with its folders.
  void put(const fs::path& path, const std::string& text);
  /// Copies a folder of the host's into `local`, going on from what that holds. False if it does not exist.
  bool download(const fs::path& remote, const fs::path& local, const ReportBytes& report = {});

 private:
  Json exchange(const Json& request, int patience_seconds);

  RemoteScript script_;
  Json greeting_;
};

}  // namespace calotype
