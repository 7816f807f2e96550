#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace calotype {

/// The version of all that a run folder holds. Raising it needs a migration and a stored run under tests/.
inline constexpr int kRunFormatVersion = 1;

/// What run.json says. It is written once.
struct RunIdentity {
  std::string id;
  double created = 0;
  std::string host;
};

/// The names inside a run folder (docs/run-folder.md).
class RunFolder {
 public:
  explicit RunFolder(fs::path path) : path_(std::move(path)) {}
  /// A run given by its path, or by its folder's name in runs_home(). Throws InputError if it is neither.
  static RunFolder find(const std::string& typed);

  const fs::path& path() const { return path_; }
  fs::path identity_file() const { return path_ / "run.json"; }
  fs::path config_file() const { return path_ / "config.yaml"; }
  fs::path events_file() const { return path_ / "events.jsonl"; }
  fs::path log_file() const { return path_ / "log.txt"; }
  fs::path output_file() const { return path_ / "output.txt"; }
  fs::path launch_file() const { return path_ / "launch.json"; }
  fs::path launch_config() const { return path_ / "launch.yaml"; }
  fs::path lock_file() const { return path_ / "lock"; }
  fs::path heartbeat_file() const { return path_ / "heartbeat.json"; }
  fs::path controls() const { return path_ / "control"; }
  fs::path checkpoints() const { return path_ / "checkpoints"; }
  fs::path previews() const { return path_ / "previews"; }

  bool is_run() const;
  /// Throws InputError if run.json is damaged, or of a later format.
  RunIdentity identity() const;
  void write_identity() const;

 private:
  fs::path path_;
};

/// A path as typed on a command line, or else the run of that name in runs_home().
fs::path find_model(const std::string& typed);

/// Throws InputError if `file` was written in a later format than this program reads.
void check_format_version(int64_t version, const fs::path& file);

/// "step-00000500"
std::string step_folder_name(int64_t step);
/// The steps that have such a folder in `parent`, ascending.
std::vector<int64_t> steps_in(const fs::path& parent);

/// Where runs go when no folder is named.
fs::path runs_home();
/// Creates an empty folder in runs_home(), named after the run and the time.
fs::path new_run_path(const std::string& name);
/// Notes a run that lives elsewhere, so that known_runs() finds it. Failing to is not an error.
void remember_run(const RunFolder& run);
/// The runs in runs_home() and the remembered ones that still exist.
std::vector<RunFolder> known_runs();

std::string host_name();

}  // namespace calotype
