#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/run/run_folder.h"

// Checkpoints as folders of checksummed files. What the files hold is the trainer's business.
namespace calotype {

class CheckpointFolder {
 public:
  explicit CheckpointFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  fs::path manifest_file() const { return path_ / "manifest.json"; }
  fs::path model_file() const { return path_ / "model.json"; }
  fs::path config_file() const { return path_ / "config.yaml"; }
  fs::path weights_file(const std::string& role) const { return path_ / (role + ".safetensors"); }
  fs::path state_file(const std::string& name) const { return path_ / "state" / name; }

  bool is_checkpoint() const;
  /// The parts whose weights are here: "predictor", "predictor_ema"...
  std::vector<std::string> roles() const;
  /// Lists every file with its size and checksum. The last thing written before the folder is committed.
  void write_manifest(int64_t step) const;
  int64_t step() const;
  uint64_t size_bytes() const;

  enum class Scope { Everything, Weights };
  /// What is wrong, if anything is. Throws InputError for a later format, which is not damage.
  std::optional<std::string> find_damage(Scope scope = Scope::Everything) const;

 private:
  fs::path path_;
};

CheckpointFolder checkpoint_at(const RunFolder& run, int64_t step);

struct DamagedCheckpoint {
  CheckpointFolder folder;
  std::string damage;

  std::string text() const;  ///< "Checkpoint step-00000200 is damaged: ..."
};

struct CheckpointSearch {
  std::optional<CheckpointFolder> intact;  ///< the newest that verifies
  std::vector<DamagedCheckpoint> damaged;  ///< those newer than it, newest first
};

/// Throws InputError if the run has checkpoints and every one is damaged.
CheckpointSearch newest_intact_checkpoint(
    const RunFolder& run, CheckpointFolder::Scope scope = CheckpointFolder::Scope::Everything);

/// Renames it out of the way of resuming and retention. Nothing is deleted.
void set_aside(const DamagedCheckpoint& checkpoint);

/// Removes all but the newest `keep` (0 keeps all), that of step 0 and the pinned, which do not count.
void apply_retention(const RunFolder& run, int64_t keep);

}  // namespace calotype
