#include "core/launch/supervisor.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "core/base/text.h"
#include "core/launch/nodes.h"
#include "core/launch/removal_watch.h"
#include "core/run/reporter.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

/// Ranks that are meeting or loading do not heed a stop, but have nothing to save either.
constexpr double kStopBeforeStartSeconds = 3;

/// Leaves Supervisor::start_until_done when a stop comes while no trainer can answer it.
struct StoppedEarly {};

std::string nodes_text(const std::vector<int64_t>& nodes) {
  std::vector<std::string> numbers(nodes.size());
  std::ranges::transform(nodes, numbers.begin(), [](int64_t node) { return cat(node); });
  return cat(nodes.size() == 1 ? "node " : "nodes ", join_some(numbers, 16));
}

/// The first fault is the cause, and the later ones are its echoes. Only a witness of the same death knows
/// more.
void keep_truest(std::optional<Fault>& kept, const Fault& heard) {
  if (!kept || (heard.was_killed && heard.rank == kept->rank)) kept = heard;
}

class Supervisor {
 public:
  Supervisor(const NodeJob& job, const RunClaim& claim, Caller& caller)
      : job_(job), claim_(claim), caller_(caller) {}

  int run() {
    std::optional<Fault> fault;
    try {
      hub_.emplace(job_);
      // Whoever starts the nodes one after the other must not be kept waiting for the next.
      if (job_.node.count > 1) release_caller();
      fault = start_until_done();
    } catch (const StoppedEarly&) {
      record_early_stop();
    } catch (const InputError& error) {
      fault = {.exit_status = kExitBadInput, .cause = error.what()};
    } catch (const std::exception& error) {
      fault = {.cause = error.what()};
    }
    const bool is_refusal = fault && !has_history_ && caller_.is_present();
    if (fault && !is_refusal) claim_.record(RunState::Failed, fault->cause);
    if (hub_) hub_->finish(fault ? fault->exit_status : kExitDone, fault ? fault->cause : "");
    if (!is_refusal) return fault ? fault->exit_status : kExitDone;
    claim_.withdraw();
    if (fault->exit_status == kExitBadInput) throw InputError(fault->cause);
    throw std::runtime_error(fault->cause);
  }

 private:
  std::optional<Fault> start_until_done() {
    for (int64_t restart = 0;; ++restart) {
      gather_nodes();
      std::optional<Fault> fault = start_once(restart);
      if (fault && has_history_ && ::isatty(STDERR_FILENO) != 0) std::cerr << "\n";  // below the progress bar
      if (!fault || fault->is_final || restart == job_.restarts() || is_signalled()) return fault;
      record_restart(*fault, restart + 1);
      release_caller();
    }
  }

  void gather_nodes() {
    std::string announced;
    Stopwatch since_marked;
    for (AwakeClock clock;; wait_a_tick()) {
      hub_->hear();
      if (is_signalled() || claim_.is_asked_to_stop()) throw StoppedEarly();
      const std::vector<int64_t> absent = hub_->absent();
      if (absent.empty()) return;
      if (clock.seconds() > node_patience_seconds(job_)) {
        throw std::runtime_error(cat("There was no word from ", nodes_text(absent), " within ",
                                     node_patience_seconds(job_),
                                     " s. Start every node, and check --master and the firewall."));
      }
      const std::string activity = "Waiting for " + nodes_text(absent);
      const bool is_news = std::exchange(announced, activity) != activity;
      if (is_news) std::cerr << activity << ".\n";
      if (is_news || since_marked.seconds() > 2) {
        claim_.mark(RunState::Running, activity);
        since_marked = {};
      }
    }
  }

  std::optional<Fault> start_once(int64_t restart) {
    const int64_t attempt = close_last_attempt(claim_.run().events_file()) + 1;
    LocalRanks ranks(job_, hub_->start(restart), &claim_, caller_.waits());
    std::optional<Fault> fault;
    std::optional<Stopwatch> since_stop;
    for (bool has_begun = false;; wait_a_tick()) {
      for (const Fault& heard : ranks.watch()) keep_truest(fault, heard);
      for (const Fault& heard : hub_->hear()) keep_truest(fault, heard);
      if (fault) ranks.wind_down();
      if (!has_begun) has_begun = HeartbeatFile::read(claim_.run()).value_or(Heartbeat{}).attempt == attempt;
      has_history_ |= has_begun;
      if (caller_.waits() && ranks.has_left_terminal()) release_caller();
      // Once rank 0 has recorded the end, the work is safe whatever has become of the others.
      if (ranks.have_ended()) return ranks.has_leader_succeeded() ? std::nullopt : fault;

      if (is_signalled()) ranks.ask_to_stop();
      if (has_begun || fault) continue;
      if (!since_stop && (is_signalled() || claim_.is_asked_to_stop())) since_stop.emplace();
      if (since_stop && since_stop->seconds() > kStopBeforeStartSeconds) throw StoppedEarly();
    }
  }

  void record_restart(const Fault& fault, int64_t restart) {
    Reporter reporter(claim_.run());
    reporter.reopen_attempt();
    has_history_ = true;
    const std::string count = cat(restart, " of ", job_.restarts());
    reporter.event(
        "restart",
        {{"restart", restart}, {"of", job_.restarts()}, {"rank", fault.rank}, {"cause", fault.cause}});
    reporter.say(Level::Warning, cat(fault.cause, " Starting again (", count, ")."));
    reporter.set_activity(cat("Restart ", count, ". ", fault.cause));
  }

  void record_early_stop() {
    if (has_history_) {
      claim_.record(RunState::Stopped, "Stopped before the job had started again.");
    } else {
      const std::string reason = "Stopped before training began.";
      claim_.mark(RunState::Stopped, reason);
      std::cerr << reason << "\n";
    }
    claim_.confirm_stop();
  }

  bool is_signalled() const { return stop_was_signalled() || hub_->is_asked_to_stop(); }
  void release_caller() { caller_.release(claim_.run().output_file()); }

  const NodeJob& job_;
  const RunClaim& claim_;
  Caller& caller_;
  std::optional<NodeHub> hub_;
  bool has_history_ = false;  ///< this launch has written events
};

}  // namespace

int supervise(const NodeJob& job, const RunClaim& claim, Caller& caller) {
  catch_stop_signals();
  exit_if_run_is_removed(claim.run());
  claim.mark(RunState::Running, "Starting");
  return Supervisor(job, claim, caller).run();
}

}  // namespace calotype
