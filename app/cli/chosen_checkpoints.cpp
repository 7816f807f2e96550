#include "app/cli/chosen_checkpoints.h"

#include <algorithm>
#include <iostream>

#include "core/base/console.h"
#include "core/base/text.h"
#include "core/remote/mirror.h"
#include "core/remote/remote_launch.h"

namespace calotype {

ChosenCheckpoints::ChosenCheckpoints(const Command& command, bool stays_here)
    : run_(find_model(command.get("RUN"))) {
  for (const std::string& typed : command.all("--step")) steps_.push_back(std::stoll(typed));
  if (run_.is_run()) {
    is_spelt_out_ = !steps_.empty();
  } else {
    take_folder(command);
  }
  std::ranges::sort(steps_);
  steps_.erase(std::ranges::unique(steps_).begin(), steps_.end());
  const CheckpointRecords known = list_checkpoints(run_);
  const auto is_only_here = [&](int64_t step) {
    const auto record = std::ranges::find(known, step, &CheckpointRecord::step);
    return record != known.end() && !record->is_on_host;
  };
  stays_here_ = stays_here;
  needs_host_ =
      is_mirror(run_) && !stays_here && (steps_.empty() || !std::ranges::all_of(steps_, is_only_here));
}

int ChosenCheckpoints::perform(const std::function<void()>& work) {
  const auto proceed = [&] {
    find_records();
    work();
    return kExitDone;
  };
  if (!needs_host_) return proceed();
  return with_host_of(run_, [&](Session& session) {
    session_ = &session;
    catch_up(session, run_);
    return proceed();
  });
}

std::string ChosenCheckpoints::repeat_on_host(const Command& command) const {
  std::vector<std::string> words;
  for (const CheckpointRecord& record : records_) {
    if (is_on_host(record)) words.push_back(cat("--step=", record.step));
  }
  if (words.empty()) return {};
  words.insert(words.begin(), {"checkpoints", split(command.name(), ' ')[1], MirrorLink::read(run_).path});
  for (const std::string& word : command.typed_flags({"--step", "--json"})) words.push_back(word);
  const RemoteOutcome outcome = session_->run(words);
  refresh_mirror(*session_, run_);
  throw_if_failed(outcome, session_->host());
  return outcome.out;
}

void ChosenCheckpoints::report(const Command& command, const std::string& deed) const {
  if (command.has("--json")) return print_json({{"run", run_.path().string()}, {"steps", steps_}});
  for (const int64_t step : steps_) std::cout << deed << " step " << step << ".\n";
}

void ChosenCheckpoints::take_folder(const Command& command) {
  const fs::path folder = run_.path();
  const std::string name = folder.filename();
  const int64_t step = std::strtoll(name.substr(name.find('-') + 1).c_str(), nullptr, 10);
  run_ = RunFolder(folder.parent_path().parent_path());
  if (!run_.is_run() || checkpoint_at(run_, step).path() != folder) {
    throw InputError(
        cat(printable(command.get("RUN")),
            " is neither a run nor one of a run's checkpoints. `calotype checkpoints` lists them."));
  }
  if (!steps_.empty()) throw InputError("--step goes with a run, but RUN is a checkpoint. Leave it out.");
  steps_ = {step};
}

void ChosenCheckpoints::find_records() {
  CheckpointRecords known = list_checkpoints(run_);
  if (stays_here_) std::erase_if(known, [](const CheckpointRecord& record) { return !record.is_here; });
  const char* noun = stays_here_ && is_mirror(run_) ? "fetched checkpoint" : "checkpoint";
  if (known.empty()) {
    throw InputError(
        cat(run_.path().string(), " has no ", noun, ". `calotype ",
            stays_here_ && is_mirror(run_) ? "fetch` copies one." : "save` makes one in a running run."));
  }
  if (steps_.empty()) steps_ = {known.back().step};
  std::vector<std::string> others;
  for (const CheckpointRecord& record : known) others.insert(others.begin(), cat(record.step));
  for (const int64_t step : steps_) {
    const auto record = std::ranges::find(known, step, &CheckpointRecord::step);
    if (record == known.end()) {
      throw InputError(cat(run_.path().string(), " has no ", noun, " of step ", step, ". Give --step one of ",
                           join_some(others, 8), "."));
    }
    records_.push_back(*record);
  }
}

}  // namespace calotype
