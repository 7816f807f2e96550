#include "core/launch/local_ranks.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/base/console.h"
#include "core/base/text.h"
#include "core/launch/detach.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

constexpr double kWindDownSeconds = 4;     // the ranks take up to three to agree that the job has failed
constexpr double kUnkillableSeconds = 10;  // a process that is stuck in a driver may never go

/// A file in memory, which nothing has to clean up.
File nameless_file(const std::string& text) {
  File file = File::adopt(::memfd_create("calotype", MFD_CLOEXEC), "a file in memory");
  file.write(text);
  return file;
}

std::string path_after_exec(const File& file) {
  return "/proc/self/fd/" + kept_across_exec(file.descriptor());
}

/// What RankPlace::from_environment reads.
void describe_place(const NodeJob& job, const RankShare& share, int64_t local_rank, const File& meeting) {
  const auto set = [](const char* name, const auto& value) { ::setenv(name, cat(value).c_str(), 1); };
  set("RANK", share.first_rank + local_rank);
  set("WORLD_SIZE", share.size);
  set("LOCAL_RANK", local_rank);
  set("LOCAL_WORLD_SIZE", job.ranks());
  set("CALOTYPE_MEETING_FILE", job.node.count == 1 ? path_after_exec(meeting) : "");
  set("MASTER_ADDR", job.node.address);
  set("MASTER_PORT", share.store_port);
  set("TORCHELASTIC_RESTART_COUNT", share.restart);
  ::unsetenv("TORCHELASTIC_USE_AGENT_STORE");
}

Fault fault_of(int64_t rank, const std::string& what) {
  return {.rank = rank, .cause = cat("Rank ", rank, " on ", host_name(), " ", what)};
}

Fault death_by_signal(int64_t rank, int signal) {
  Fault fault = fault_of(rank, cat("was killed by signal ", signal, " (", ::strsignal(signal), ").",
                                   signal == SIGKILL ? " The system does that when memory runs out." : ""));
  fault.was_killed = true;
  return fault;
}

}  // namespace

Json Fault::to_json() const {
  return {{"exit_status", exit_status},
          {"rank", rank},
          {"cause", cause},
          {"is_final", is_final},
          {"was_killed", was_killed}};
}

Fault Fault::from_json(const Json& json) {
  return {json.at("exit_status"), json.at("rank"), json.at("cause"), json.at("is_final"),
          json.value("was_killed", false)};
}

LocalRanks::LocalRanks(const NodeJob& job, const RankShare& share, const RunClaim* claim, bool is_detaching)
    : timeout_(job.timeout()) {
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would hide how they end
  const File meeting = nameless_file("");
  const File frozen_config = nameless_file(job.frozen_config());
  auto [ready, leaders_ready] = connected_pair();
  ready_ = std::move(ready);
  const pid_t supervisor = ::getpid();
  const auto become_rank = [&, leaders_end = leaders_ready.descriptor()](int64_t local_rank,
                                                                         const File& faults) {
    hold_stop_signals();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != supervisor) return kExitFailure;
    describe_place(job, share, local_rank, meeting);
    // The first start reads the user's own file, so that a refusal can name its line.
    WorkerRequest request = share.restart == 0
                                ? job.request()
                                : WorkerRequest("train").add("config", path_after_exec(frozen_config));
    const bool is_leader = claim != nullptr && local_rank == 0;
    if (is_leader) claim->hand_over(request, true);
    if (is_detaching && is_leader) request.add("ready", kept_across_exec(leaders_end));
    if (is_detaching && !is_leader) send_output_to(claim->run().output_file());
    request.add("fault", kept_across_exec(faults.descriptor())).become_worker();
  };
  for (int64_t local_rank = 0; local_rank < job.ranks(); ++local_rank) {
    std::pair<File, File> faults = connected_pair();
    const pid_t pid = ::fork();
    if (pid < 0) throw IoError("start", cat("rank ", share.first_rank + local_rank), errno);
    if (pid == 0) ::_exit(run_command(false, [&] { return become_rank(local_rank, faults.second); }));
    processes_.push_back({share.first_rank + local_rank, pid, LineSocket(std::move(faults.first))});
  }
}

LocalRanks::~LocalRanks() {
  wind_down();
  for (Process& process : processes_) kill(process);
  for (watch(); !have_ended(); watch()) wait_a_tick();
}

std::vector<Fault> LocalRanks::watch() {
  std::vector<Fault> faults;
  for (Process& process : processes_) {
    if (process.pid != 0) look_after(process, faults);
  }
  if (!faults.empty() || has_leader_succeeded_) wind_down();
  return faults;
}

void LocalRanks::look_after(Process& process, std::vector<Fault>& faults) {
  const double now = clock_.seconds();
  int status = 0;
  const bool has_news = ::waitpid(process.pid, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0;
  while (const auto line = process.faults.receive()) {
    faults.push_back(Fault::from_json(parse_json(*line, "a rank's last words")));
    process.has_spoken = true;
  }
  if (has_news && (WIFEXITED(status) || WIFSIGNALED(status))) {
    process.pid = 0;
    if (status == 0 && process.rank == 0) has_leader_succeeded_ = true;
    if (status == 0 || process.has_spoken || process.is_doomed) return;
    faults.push_back(WIFSIGNALED(status)
                         ? death_by_signal(process.rank, WTERMSIG(status))
                         : fault_of(process.rank, cat("exited with status ", WEXITSTATUS(status), ".")));
    return;
  }
  if (has_news) process.suspended_at = WIFSTOPPED(status) ? std::optional(now) : std::nullopt;
  if (wound_down_at_) {
    if (process.suspended_at || now - *wound_down_at_ > kWindDownSeconds) kill(process);
  } else if (process.suspended_at && now - *process.suspended_at > timeout_) {
    // Its peers would tell, but it may have none, or none that has met it yet.
    faults.push_back(
        fault_of(process.rank, cat("hung: it has been suspended for ", timeout_, " s (parallel.timeout).")));
  }
}

void LocalRanks::kill(Process& process) {
  if (process.pid != 0 && !std::exchange(process.is_doomed, true)) ::kill(process.pid, SIGKILL);
}

void LocalRanks::ask_to_stop() {
  if (std::exchange(is_asked_to_stop_, true)) return;
  for (const Process& process : processes_) {
    if (process.pid != 0) ::kill(process.pid, SIGTERM);
  }
}

void LocalRanks::wind_down() {
  if (!wound_down_at_) wound_down_at_ = clock_.seconds();
}

bool LocalRanks::has_left_terminal() const {
  char byte = 0;
  return ::recv(ready_->descriptor(), &byte, 1, MSG_DONTWAIT | MSG_PEEK) == 1;
}

bool LocalRanks::have_ended() {
  return std::ranges::all_of(processes_, [](const Process& process) { return process.pid == 0; }) ||
         (wound_down_at_ && clock_.seconds() - *wound_down_at_ > kWindDownSeconds + kUnkillableSeconds);
}

void wait_a_tick() {
  std::this_thread::sleep_for(std::chrono::milliseconds(25));
}

}  // namespace calotype
