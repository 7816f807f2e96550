#include "core/launch/slurm.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "core/base/paths.h"
#include "core/base/programs.h"
#include "core/base/text.h"
#include "core/launch/nodes.h"
#include "core/launch/supervisor.h"
#include "core/run/slurm_job.h"
#include "core/run/status.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

constexpr int64_t kCpusForEachGpu = 4;  // to decode its pictures
constexpr int64_t kWarningSeconds = 120;
constexpr double kLockPatienceSeconds = 120;

/// Of "minutes[:seconds]", "hours:minutes:seconds" or "days-hours[:minutes[:seconds]]"; 0 for anything else.
int64_t slurm_seconds(const std::string& time) {
  constexpr std::array<int64_t, 3> kUnits = {3600, 60, 1};
  const auto number = [](const std::string& text) {
    return std::clamp<int64_t>(std::strtoll(text.c_str(), nullptr, 10), 0, 1'000'000'000);
  };
  const size_t dash = time.find('-');
  const bool has_days = dash != std::string::npos;
  const std::vector<std::string> parts = split(has_days ? time.substr(dash + 1) : time, ':');
  if (parts.size() > kUnits.size()) return 0;
  int64_t seconds = has_days ? number(time) * 86400 : 0;
  size_t unit = has_days || parts.size() == kUnits.size() ? 0 : 1;
  for (const std::string& part : parts) seconds += number(part) * kUnits.at(unit++);
  return seconds;
}

/// Slurm prints names unquoted, amid the fields that SlurmJob reads.
std::string slurm_job_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.' && letter != '-'; },
      '_');
  return name.substr(0, 64);
}

/// sbatch's --output would expand a `%` in the path. Slurm signals the tasks of srun, and not this script.
std::string batch_script(const RunFolder& run) {
  return cat("exec >>", shell_quoted(run.output_file()), " 2>&1\n",
             R"(srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 --export=ALL )",
             shell_quoted(sibling_program("calotype")), " slurm-task ", shell_quoted(run.path()));
}

/// The command that submitted the job, or the job's last life, may hold the lock a moment longer.
RunClaim claim_when_free(const RunFolder& run) {
  for (const Stopwatch wait; RunLock::is_held(run) && wait.seconds() < kLockPatienceSeconds;) wait_a_tick();
  return RunClaim(run);
}

int64_t newest_checkpoint_step(const RunFolder& run) {
  const std::vector<int64_t> steps = steps_in(run.checkpoints());
  return steps.empty() ? 0 : steps.back();
}

/// The signal is the same for a pre-emption and for a cancellation, so Slurm is asked which it was.
void requeue_unless_cancelled(const RunClaim& claim, const std::string& id, bool has_advanced) {
  const std::optional<SlurmJob> job = SlurmJob::ask(id);
  const int64_t earlier_restarts =
      std::strtoll(environment("SLURM_RESTART_COUNT").value_or("0").c_str(), nullptr, 10);
  const bool is_stopped = HeartbeatFile::read(claim.run()).value_or(Heartbeat{}).state == RunState::Stopped;
  if (job && job->restarts > earlier_restarts) {
    claim.record(RunState::Queued,
                 cat("Slurm took the nodes away, and has put job ", id, " back in its queue."));
  } else if (!is_stopped) {
    return;
  } else if (!job) {
    claim.record(RunState::Stopped,
                 cat("Slurm signalled job ", id, ", and could not be asked to requeue it."));
  } else if (job->state == "CANCELLED" || (job->state != "RUNNING" && !job->is_preempted)) {
    claim.record(RunState::Stopped, cat("Slurm job ", id, " was cancelled, or ran out of time."));
  } else if (!job->is_preempted && !has_advanced) {
    claim.record(RunState::Stopped,
                 "Slurm's warning came before a step was done. Resume with a longer --time.");
  } else {
    claim.record(RunState::Queued,
                 cat("Slurm job ", id, job->is_preempted ? " is pre-empted" : " is near its time limit",
                     ", and goes back in the queue."));
    try {
      run_slurm_command({"scontrol", "requeue", id});
    } catch (const InputError& error) {
      claim.record(RunState::Stopped, cat("The job could not be requeued. ", error.what()));
    }
  }
}

}  // namespace

std::vector<std::string> sbatch_options(const LaunchPlan& plan, const RunFolder& run) {
  const SlurmOptions& slurm = plan.options.slurm;
  const int64_t threads = plan.job.settings.get("train.threads");
  const int64_t cpus =
      plan.job.ranks() * std::max<int64_t>(threads, plan.gpus_wanted > 0 ? kCpusForEachGpu : 1);
  const int64_t limit = slurm_seconds(slurm.time);
  std::vector<std::string> options = {
      "--job-name=" + slurm_job_name(plan.job.settings.get("train.name")), cat("--cpus-per-task=", cpus),
      cat("--signal=USR1@", limit > 0 ? std::clamp<int64_t>(limit / 4, 1, kWarningSeconds) : kWarningSeconds),
      "--requeue", "--output=/dev/null"};
  if (!slurm.partition.empty()) options.push_back("--partition=" + slurm.partition);
  if (!slurm.time.empty()) options.push_back("--time=" + slurm.time);
  if (plan.gpus_wanted > 0) options.push_back(cat("--gres=gpu:", plan.gpus_wanted));
  // The last mention of an option counts: the user's replace those above, but not those below.
  options.insert(options.end(), slurm.sbatch.begin(), slurm.sbatch.end());
  options.insert(options.end(), {cat("--nodes=", plan.job.node.count), cat("--ntasks=", plan.job.node.count),
                                 "--ntasks-per-node=1", "--parsable", "--wrap=" + batch_script(run)});
  return options;
}

std::string submit_to_slurm(const LaunchPlan& plan, const RunClaim& claim) {
  const RunFolder& run = claim.run();
  const SlurmOptions& slurm = plan.options.slurm;
  LaunchRecord record{.via = "slurm",
                      .nodes = plan.job.node.count,
                      .partition = slurm.partition,
                      .time = slurm.time,
                      .sbatch = slurm.sbatch};
  try {
    if (!find_program("sbatch"))
      throw InputError(
          "--slurm needs sbatch, which is not on the PATH. Use the cluster's login node, or --host.");
    write_file_atomically(run.launch_config(), plan.job.frozen_config());
    claim.mark(RunState::Queued, "Being submitted to Slurm.");
    std::vector<std::string> command = sbatch_options(plan, run);
    command.insert(command.begin(), "sbatch");
    const std::string answer(trim(run_slurm_command(command)));  // ends in "number" or "number;cluster"
    record.job = split(answer.substr(answer.rfind('\n') + 1), ';').at(0);
    if (!matches_pattern(record.job, "[0-9]*"))
      throw InputError(
          cat("sbatch gave no job number, but '", printable(answer), "'. Check the --sbatch options."));
    record.write(run);
  } catch (...) {
    claim.withdraw();
    throw;
  }
  claim.mark(RunState::Queued, cat("Submitted to Slurm as job ", record.job, "."));
  return record.job;
}

int run_slurm_task(const RunFolder& run, const Catalog& catalog) {
  catch_stop_signals();
  const RankPlace task = RankPlace::from_environment();
  const NodePlace node{task.rank, task.size, task.master_address, task.master_port};
  if (!task.is_leader()) return follow_first_node(NodeJob::load(run.launch_config(), {}, catalog, node));

  const RunClaim claim = claim_when_free(run);
  const std::optional<LaunchRecord> record = LaunchRecord::read(run);
  if (!record || environment("SLURM_JOB_ID") != record->job)
    throw InputError(run.path().string() + " is not waiting for this Slurm job. Use `calotype resume`.");
  std::optional<NodeJob> job;
  try {
    job = NodeJob::load(run.launch_config(), {}, catalog, node);
  } catch (const InputError& error) {
    claim.record(RunState::Failed, error.what());
    return kExitBadInput;
  }
  const int64_t first_step = newest_checkpoint_step(run);
  Caller caller = Caller::absent();
  const int status = supervise(*job, claim, caller);
  if (stop_was_signalled())
    requeue_unless_cancelled(claim, record->job, newest_checkpoint_step(run) > first_step);
  return status;
}

void cancel_if_waiting_in_slurm(const RunFolder& run) {
  const RunStatus status = read_status(run);
  if (status.state != RunState::Queued || status.slurm_job.empty()) return;
  run_slurm_command({"scancel", "--", status.slurm_job});
  const RunClaim claim = claim_when_free(run);  // a job that had just started saves and stops
  const RunState state = HeartbeatFile::read(run).value_or(Heartbeat{}).state;
  if (state == RunState::Queued || is_alive(state))
    claim.mark(RunState::Stopped, cat("Slurm job ", status.slurm_job, " was cancelled while it waited."));
}

}  // namespace calotype
