#include "core/run/checkpoint_index.h"

#include <algorithm>
#include <ranges>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/run/checkpoint_marks.h"

namespace calotype {
namespace {

std::optional<std::string> damage_of_file(const fs::path& folder, const std::string& name,
                                          const Json& listed) {
  const fs::path path = folder / name;
  if (!fs::is_regular_file(path)) return name + " is missing";
  const auto size = listed.at("size").get<uint64_t>();
  if (fs::file_size(path) != size) return cat(name, " has ", fs::file_size(path), " bytes instead of ", size);
  if (listed.at("xxh3") != to_hex(hash_file(path))) return name + " does not match its checksum";
  return std::nullopt;
}

/// Covers the manifest itself: a slip in its step or its list of files is damage like any other.
std::string manifest_checksum(const Json& manifest) {
  return to_hex(hash_bytes(to_json_text({manifest.at("step"), manifest.at("files")})));
}

}  // namespace

bool CheckpointFolder::is_checkpoint() const {
  std::error_code unreadable;
  return fs::is_regular_file(manifest_file(), unreadable);
}

std::vector<std::string> CheckpointFolder::roles() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) {
    if (entry.path().extension() == ".safetensors") names.push_back(entry.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

void CheckpointFolder::write_manifest(int64_t step) const {
  Json files = Json::object();
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    if (!entry.is_regular_file()) continue;
    files[entry.path().lexically_relative(path_).string()] = {{"size", entry.file_size()},
                                                              {"xxh3", to_hex(hash_file(entry.path()))}};
  }
  Json manifest = {
      {"format_version", kRunFormatVersion}, {"step", step}, {"roles", roles()}, {"files", files}};
  manifest["xxh3"] = manifest_checksum(manifest);
  write_file(manifest_file(), to_json_text(manifest, 2) + "\n");
}

int64_t CheckpointFolder::step() const {
  return read_json_file(manifest_file()).at("step");
}

uint64_t CheckpointFolder::size_bytes() const {
  uint64_t total = 0;
  std::error_code gone;  // retention may be removing it
  for (fs::recursive_directory_iterator entry(path_, gone), end; !gone && entry != end;
       entry.increment(gone)) {
    std::error_code not_a_file;
    const uint64_t size = entry->file_size(not_a_file);
    if (!not_a_file) total += size;
  }
  return total;
}

std::optional<std::string> CheckpointFolder::find_damage(Scope scope) const {
  if (!is_checkpoint()) return "manifest.json is missing";
  Json manifest;
  try {
    manifest = read_json_file(manifest_file());
  } catch (const InputError&) {
    return "manifest.json cannot be read";
  }
  try {
    check_format_version(manifest.at("format_version"), manifest_file());
    if (manifest.at("xxh3") != manifest_checksum(manifest))
      return "manifest.json does not match its checksum";
    for (const auto& [name, listed] : manifest.at("files").items()) {
      if (scope == Scope::Weights && name.starts_with("state/")) continue;
      if (auto damage = damage_of_file(path_, name, listed)) return damage;
    }
  } catch (const Json::exception&) {
    return "manifest.json is incomplete";
  } catch (const std::system_error& error) {
    return error.what();
  }
  return std::nullopt;
}

CheckpointFolder checkpoint_at(const RunFolder& run, int64_t step) {
  return CheckpointFolder(run.checkpoints() / step_folder_name(step));
}

std::string DamagedCheckpoint::text() const {
  return cat("Checkpoint ", folder.path().filename().string(), " is damaged: ", damage, ".");
}

CheckpointSearch newest_intact_checkpoint(const RunFolder& run, CheckpointFolder::Scope scope) {
  CheckpointSearch search;
  const std::vector<int64_t> steps = steps_in(run.checkpoints());
  for (const int64_t step : std::views::reverse(steps)) {
    const CheckpointFolder checkpoint = checkpoint_at(run, step);
    const auto damage = checkpoint.find_damage(scope);
    if (!damage) {
      search.intact = checkpoint;
      return search;
    }
    search.damaged.push_back({checkpoint, *damage});
  }
  if (search.damaged.empty()) return search;
  std::string message = cat(run.checkpoints().string(), " has no intact checkpoint.");
  for (const DamagedCheckpoint& checkpoint : search.damaged) message += "\n" + checkpoint.text();
  throw InputError(message + "\nRestore one from a backup, or move them away to train from the start.");
}

void set_aside(const DamagedCheckpoint& checkpoint) {
  const fs::path& path = checkpoint.folder.path();
  for (int copy = 1;; ++copy) {
    const fs::path aside = path.parent_path() / cat("damaged-", copy, "-", path.filename().string());
    if (fs::exists(aside)) continue;
    fs::rename(path, aside);
    return;
  }
}

void apply_retention(const RunFolder& run, int64_t keep) {
  std::vector<int64_t> steps = steps_in(run.checkpoints());
  std::erase_if(steps, [&](int64_t step) { return is_pinned(checkpoint_at(run, step)); });
  for (int64_t index = 0; keep > 0 && index < std::ssize(steps) - keep; ++index) {
    if (steps[index] > 0) remove_unless_pinned(checkpoint_at(run, steps[index]));
  }
}

}  // namespace calotype
