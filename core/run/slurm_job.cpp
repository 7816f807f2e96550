#include "core/run/slurm_job.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/base/tool.h"

namespace calotype {
namespace {

constexpr double kLiveAnswerSeconds = 10;
constexpr double kLastAnswerSeconds = 600;

/// From a line of `Key=value` words.
std::string slurm_field(const std::string& line, const std::string& key) {
  const size_t found = line.find(cat(" ", key, "="));
  if (found == std::string::npos) return "";
  const size_t start = found + key.size() + 2;
  return line.substr(start, line.find_first_of(" \n", start) - start);
}

std::string with_spaces(std::string word) {
  std::ranges::replace(word, '_', ' ');
  return word;
}

}  // namespace

std::string run_slurm_command(const std::vector<std::string>& command) {
  const Capture output;
  const Capture errors;
  if (Tool(command, {.output = output.descriptor(), .errors = errors.descriptor()}).wait() != 0)
    throw InputError(cat(command.front(), " refused:\n", trim(errors.text())));
  return output.text();
}

bool SlurmJob::has_ended() const {
  constexpr std::array kEnds = {"",       "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE",
                                "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::count(kEnds, state) > 0;
}

std::string SlurmJob::text() const {
  if (state.empty()) return cat("Slurm no longer knows job ", id, ".");
  if (has_ended()) return cat("Slurm job ", id, " has ended as ", state, ".");
  const std::string doing = state == "RUNNING" ? "starting" : with_spaces(lower_ascii(state));
  const bool has_reason = !reason.empty() && reason != "None";
  return cat("Slurm job ", id, " is ", doing, has_reason ? ": " + with_spaces(reason) : "", ".");
}

std::optional<SlurmJob> SlurmJob::ask(const std::string& id) {
  try {
    const std::string line = run_slurm_command({"scontrol", "--oneliner", "--", "show", "job", id});
    const std::string preempted_at = slurm_field(line, "PreemptTime");
    return SlurmJob{.id = id,
                    .state = slurm_field(line, "JobState"),
                    .reason = slurm_field(line, "Reason"),
                    .restarts = std::strtoll(slurm_field(line, "Restarts").c_str(), nullptr, 10),
                    .is_preempted = !preempted_at.empty() && preempted_at != "None"};
  } catch (const std::runtime_error& error) {
    if (matches_pattern(error.what(), "*Invalid job id*")) return SlurmJob{.id = id};
    return std::nullopt;
  }
}

std::optional<SlurmJob> SlurmJob::ask_now_and_then(const std::string& id, const std::string& run_id) {
  struct Answer {
    std::optional<SlurmJob> job;
    Stopwatch age;
  };
  static std::mutex mutex;
  static std::map<std::string, Answer> answers;
  const std::scoped_lock lock(mutex);
  const std::string key = cat(run_id, " ", id);
  if (const auto known = answers.find(key); known != answers.end()) {
    const auto& [job, age] = known->second;
    if (age.seconds() < (job && job->has_ended() ? kLastAnswerSeconds : kLiveAnswerSeconds)) return job;
  }
  return (answers[key] = {ask(id)}).job;
}

}  // namespace calotype
