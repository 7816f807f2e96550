#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/family_spec.h"
#include "core/remote/session.h"
#include "core/run/run_folder.h"

namespace calotype {

struct RemoteLaunch {
  fs::path config;
  std::vector<std::string> overrides;
  std::vector<std::string> hosts;  ///< several make one job, with the run folder on the first
  std::optional<fs::path> mirror;  ///< a new folder in runs_home() if unset; an earlier mirror goes on
  bool copies_data = false;
  std::vector<std::string> flags;  ///< for `calotype train` there
};

/// Checks the config on every host, starts the job detached, and returns its mirror. Throws InputError for
/// what was refused, here or there, and then leaves no new mirror.
RunFolder launch_on_hosts(const RemoteLaunch& launch, const Catalog& catalog);

/// Runs `calotype sweep` on the first host, with `flags`. Returns its JSON, in which each path is a new
/// mirror.
Json sweep_on_host(const RemoteLaunch& launch, const Catalog& catalog);

/// Starts an ended job of several hosts again. `flags` are pairs, and replace those of its last start.
void relaunch_on_hosts(const RunFolder& mirror, const std::vector<std::string>& flags);

/// Throws what a command that failed on a host said, as InputError if that is what it was there.
void throw_if_failed(const RemoteOutcome& outcome, const Host& host);

}  // namespace calotype
