#include "core/checkpoints/branch.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/yaml_edit.h"
#include "core/run/checkpoint_index.h"
#include "core/run/launch_record.h"
#include "core/run/preview_index.h"
#include "core/run/status.h"

namespace calotype {
namespace {

/// These files are never rewritten, so two runs can share them where the disk allows.
void link_or_copy(const fs::path& from, const fs::path& to) {
  create_folders(to);
  for (const auto& entry : fs::recursive_directory_iterator(from)) {
    const fs::path twin = to / entry.path().lexically_relative(from);
    std::error_code unlinked;
    if (entry.is_directory()) {
      create_folders(twin);
    } else if (fs::create_hard_link(entry.path(), twin, unlinked); unlinked) {
      fs::copy_file(entry.path(), twin);
    }
  }
}

/// Up to the last time that the step was saved, with the preview that follows a save.
std::string_view events_until_saved(std::string_view events, int64_t step) {
  const size_t saved = events.rfind(cat(R"("path":"checkpoints/)", step_folder_name(step), '"'));
  if (saved == std::string_view::npos) return {};
  size_t end = events.find('\n', saved) + 1;
  while (events.substr(end).starts_with(R"({"type":"message")") ||
         events.substr(end).starts_with(R"({"type":"preview")")) {
    const size_t next = events.find('\n', end);
    if (next == std::string_view::npos) break;
    end = next + 1;
  }
  return events.substr(0, end);
}

/// Creates the folder, so that two branches of one checkpoint get one each.
fs::path claim_folder_beside(const RunFolder& run, int64_t step) {
  const std::string stem = cat(run.path().string(), "-from-", step);
  for (int copy = 1;; ++copy) {
    fs::path path = copy == 1 ? stem : cat(stem, "-", copy);
    std::error_code code;
    if (!fs::exists(path) && fs::create_directory(path, code)) return path;
    if (code) throw IoError("create the folder", path, code.value());
  }
}

void fill_branch(const RunFolder& branch, const RunFolder& run, int64_t step) {
  const RunStatus status = read_status(run);
  const std::string name = cat(status.name, ", from step ", step);
  link_or_copy(checkpoint_at(run, step).path(), checkpoint_at(branch, step).path());
  for (const int64_t drawn : steps_in(run.previews())) {
    if (drawn <= step) link_or_copy(preview_folder(run, drawn), preview_folder(branch, drawn));
  }
  if (fs::exists(run.events_file()))
    write_file(branch.events_file(), events_until_saved(MappedFile(run.events_file()).bytes(), step));
  if (fs::exists(run.log_file())) {  // an older run has only this to say what it started from
    const std::string log = read_file(run.log_file());
    const size_t saved = log.find(cat("Saved step ", step, "."));
    write_file(branch.log_file(), log.substr(0, log.rfind('\n', saved) + 1));
  }
  write_file(branch.config_file(),
             with_yaml_key(read_file(run.config_file()), "train.name", to_yaml_value(name)));
  if (std::optional<LaunchRecord> launch = LaunchRecord::read(run)) {
    launch->job.clear();
    launch->write(branch);
  }
  HeartbeatFile(branch).write({.state = RunState::Stopped,
                               .name = name,
                               .host = host_name(),
                               .step = step,
                               .total_steps = status.total_steps,
                               .time = unix_time()});
  branch.write_identity();
}

}  // namespace

RunFolder branch_run(const RunFolder& run, int64_t step) {
  const CheckpointFolder checkpoint = checkpoint_at(run, step);
  if (const auto damage = checkpoint.find_damage())
    throw InputError(
        cat(checkpoint.path().string(), " is damaged: ", *damage, ". Choose another checkpoint."));
  RunFolder branch(claim_folder_beside(run, step));
  try {
    StagedFolder staged(branch.path());
    fill_branch(RunFolder(staged.path()), run, step);
    staged.commit();
  } catch (...) {
    std::error_code ignored;
    fs::remove(branch.path(), ignored);
    throw;
  }
  remember_run(branch);
  return branch;
}

}  // namespace calotype
