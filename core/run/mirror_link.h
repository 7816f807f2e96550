#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/run/run_folder.h"

// A mirror is a folder here that stands for a run on another machine. core/remote fills it.
namespace calotype {

struct RunStatus;

/// mirror.json: where the run is, and what was last heard of it.
struct MirrorLink {
  std::vector<std::string> hosts;  ///< by their profiles' names; the first has the run folder
  std::string path;                ///< of the run folder there
  Json status;                     ///< as `calotype status --json` gave it there
  double heard = 0;                ///< when, by this machine's clock
  bool is_caught_up = false;       ///< whether all events up to that status are here
  std::string problem;             ///< why the last try to hear more failed; empty if it did not

  /// Throws InputError if it is damaged.
  static MirrorLink read(const RunFolder& mirror);
  void write(const RunFolder& mirror) const;
};

bool is_mirror(const RunFolder& run);

/// What a status says of a mirror, beside the run's own state.
struct RemoteStatus {
  std::vector<std::string> hosts;
  std::string path;
  std::string problem;
  double heard = 0;
  bool is_caught_up = false;
  std::optional<int64_t> fetched_step;  ///< of the newest checkpoint that is here too

  Json to_json() const;
};

/// Reads what `calotype status --json` printed. Throws Json::exception.
RunStatus status_from_json(const Json& heard);
/// The last status that was heard. Nothing is asked of the host.
RunStatus read_mirror_status(const RunFolder& mirror);

}  // namespace calotype
