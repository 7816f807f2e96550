#include "core/checkpoints/deletion.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checkpoints/record.h"
#include "core/run/checkpoint_marks.h"
#include "core/run/run_origin.h"

namespace calotype {
namespace {

InputError refusal_of_pinned(const CheckpointFolder& checkpoint) {
  return InputError{cat(checkpoint.path().string(),
                        " is pinned, and stays. `calotype checkpoints unpin` lets it be deleted.")};
}

/// What a run needs is fixed when it starts, so its newest checkpoint speaks for all. Before its first, its
/// `start` event does, and its config, which is all that a waiting run has.
std::vector<std::string> needs_of(const RunFolder& run, const fs::path& checkpoints) {
  if (const std::vector<int64_t> saved = steps_in(run.checkpoints()); !saved.empty())
    return read_record(run, saved.back()).needs;
  if (!is_under_way(read_status(run).state)) return {};
  const std::optional<RunOrigin> origin = RunOrigin::read(run);
  std::vector<std::string> needs = origin.value_or(RunOrigin{}).needs;
  std::vector<fs::path> files = {run.config_file(), run.launch_config()};
  if (!origin) files.push_back(run.log_file());
  for (const fs::path& file : files) {
    const std::string text = fs::exists(file) ? read_file(file) : "";
    for (const int64_t step : steps_in(checkpoints)) {
      const std::string path = checkpoints / step_folder_name(step);
      if (text.find(path) != std::string::npos) needs.push_back(path);
    }
  }
  return needs;
}

/// Names every run that would suffer, as one --force overrules them all.
void check_unneeded(const RunFolder& run, const std::vector<int64_t>& steps) {
  std::string refusal;
  for (const RunFolder& other : known_runs()) {
    const std::vector<std::string> needs = needs_of(other, run.checkpoints());
    for (const int64_t step : steps) {
      const fs::path path = checkpoint_at(run, step).path();
      std::error_code gone;
      if (std::ranges::none_of(needs, [&](const fs::path& need) { return fs::equivalent(need, path, gone); }))
        continue;
      refusal +=
          cat(path.string(), " is the start, base, teacher or encoder of '",
              printable(read_status(other).name), "' (", other.path().string(), "), which needs it.\n");
    }
  }
  if (!refusal.empty()) throw InputError(cat(refusal, kAdviceToForce));
}

void remove_or_refuse(const CheckpointFolder& checkpoint) {
  if (!remove_unless_pinned(checkpoint)) throw refusal_of_pinned(checkpoint);
}

}  // namespace

void check_can_go(const RunFolder& run, const std::vector<int64_t>& steps, bool forced) {
  for (const int64_t step : steps) {
    if (is_pinned(checkpoint_at(run, step))) throw refusal_of_pinned(checkpoint_at(run, step));
  }
  if (!forced) check_unneeded(run, steps);
}

void delete_fetched_copies(const RunFolder& mirror, const std::vector<int64_t>& steps, bool forced) {
  check_can_go(mirror, steps, forced);
  for (const int64_t step : steps) remove_or_refuse(checkpoint_at(mirror, step));
}

void delete_checkpoints(const RunFolder& run, const std::vector<int64_t>& steps, bool forced) {
  const RunStatus status = read_status(run);
  // Not just the only one: a trainer that stops at the step that it last saved does not save again.
  if (!status.remote && is_under_way(status.state) && std::ranges::count(steps, status.checkpoint_step) > 0) {
    throw InputError(cat("Step ", *status.checkpoint_step, " is the newest checkpoint of ",
                         run.path().string(), ", which is ", state_name(status.state),
                         " and would resume from it. Wait for a later one, or stop the run first."));
  }
  check_can_go(run, steps, forced);
  for (const int64_t step : steps) {
    const CheckpointFolder checkpoint = checkpoint_at(run, step);
    remove_or_refuse(checkpoint);
    remove_note_and_scores(checkpoint);
  }
}

}  // namespace calotype
