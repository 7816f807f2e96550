#include "core/remote/follow.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <thread>

#include "core/base/text.h"
#include "core/remote/mirror.h"

namespace calotype {
namespace {

constexpr double kRoundSeconds = 0.5;
constexpr double kLongestRetrySeconds = 15;
/// A refused login is not tried again soon: servers ban those who keep failing.
constexpr double kRefusedRetrySeconds = 120;
/// A job that Slurm requeues, or that restarts itself, looks ended for a moment.
constexpr double kLingerSeconds = 30;

void sleep_seconds(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

/// The connection to one host, made again when it is needed after it broke.
class HostFollower {
 public:
  explicit HostFollower(std::string host) : host_(std::move(host)) {}

  /// Advances each mirror once. Returns the seconds to wait before the next round: 0 if there is more.
  double round(const std::vector<RunFolder>& mirrors) {
    try {
      if (!session_) session_.emplace(find_host(host_));
      bool is_caught_up = true;
      for (const RunFolder& mirror : mirrors) is_caught_up &= advance(mirror);
      retry_seconds_ = kRoundSeconds;
      return is_caught_up ? kRoundSeconds : 0;
    } catch (const std::exception& error) {
      session_.reset();
      for (const RunFolder& mirror : mirrors) note(mirror, error.what());
      if (dynamic_cast<const LoginRefused*>(&error) != nullptr) return kRefusedRetrySeconds;
      return retry_seconds_ = std::min(2 * retry_seconds_, kLongestRetrySeconds);
    }
  }

 private:
  /// One run's trouble does not hold up the others.
  bool advance(const RunFolder& mirror) {
    try {
      return advance_mirror(*session_, mirror);
    } catch (const ConnectionError&) {
      throw;
    } catch (const std::exception& error) {
      note(mirror, error.what());
      return true;
    }
  }

  static void note(const RunFolder& mirror, const std::string& problem) {
    try {
      note_problem(mirror, problem);
    } catch (const std::exception&) {
      return;  // the folder has gone, or its disk is full
    }
  }

  std::string host_;
  std::optional<Session> session_;
  double retry_seconds_ = kRoundSeconds;
};

std::vector<RunStatus> list_mirrors() {
  try {
    std::vector<RunStatus> runs = list_runs();
    std::erase_if(runs, [](const RunStatus& run) { return !run.remote; });
    return runs;
  } catch (const std::system_error&) {
    return {};  // a folder went while it was read
  }
}

void follow_host(const std::string& host) {
  HostFollower follower(host);
  std::map<fs::path, double> last_unsettled;
  while (true) {
    std::vector<RunFolder> mirrors;
    for (const RunStatus& run : list_mirrors()) {
      if (run.remote->hosts.front() != host) continue;
      if (!is_settled(run)) last_unsettled[run.path] = unix_time();
      if (unix_time() - last_unsettled[run.path] < kLingerSeconds) mirrors.emplace_back(run.path);
    }
    if (mirrors.empty()) return;
    const double until = unix_time() + follower.round(mirrors);
    // Another command that got through shows that the host is back.
    const auto is_back = [&](const RunStatus& run) {
      return run.remote->hosts.front() == host && run.remote->problem.empty() && !is_settled(run);
    };
    while (unix_time() < until) {
      sleep_seconds(kRoundSeconds);
      if (unix_time() < until && std::ranges::any_of(list_mirrors(), is_back)) break;
    }
  }
}

}  // namespace

bool is_settled(const RunStatus& mirror) {
  return !is_alive(mirror.state) && mirror.state != RunState::Queued && mirror.remote->is_caught_up;
}

std::vector<RunFolder> unsettled_mirrors() {
  std::vector<RunFolder> mirrors;
  for (const RunStatus& run : list_mirrors()) {
    if (!is_settled(run)) mirrors.emplace_back(run.path);
  }
  return mirrors;
}

std::vector<RunFolder> all_mirrors() {
  std::vector<RunFolder> mirrors;
  for (const RunStatus& run : list_mirrors()) mirrors.emplace_back(run.path);
  return mirrors;
}

void refresh_mirrors(const std::vector<RunFolder>& mirrors) {
  std::map<std::string, std::vector<RunFolder>> by_host;
  for (const RunFolder& mirror : mirrors) by_host[MirrorLink::read(mirror).hosts.front()].push_back(mirror);
  std::vector<std::jthread> threads;
  threads.reserve(by_host.size());
  for (const auto& group : by_host) {
    threads.emplace_back([&group] {
      for (HostFollower follower(group.first); follower.round(group.second) == 0;) continue;
    });
  }
}

void follow_mirror(const RunFolder& mirror, const std::function<void(const RunStatus&)>& report) {
  HostFollower follower(host_of(mirror).name);
  while (true) {
    const double pause = follower.round({mirror});
    const RunStatus status = read_status(mirror);
    report(status);
    if (is_settled(status)) return;
    sleep_seconds(pause);
  }
}

void follow_all_mirrors() {
  std::map<std::string, std::future<void>> followers;
  while (true) {
    for (const RunStatus& run : list_mirrors()) {
      std::future<void>& follower = followers[run.remote->hosts.front()];
      const bool is_idle =
          !follower.valid() || follower.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      if (is_idle && !is_settled(run))
        follower = std::async(std::launch::async, follow_host, run.remote->hosts.front());
    }
    sleep_seconds(kRoundSeconds);
  }
}

}  // namespace calotype
