#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/base/stopwatch.h"
#include "core/launch/socket.h"
#include "core/parallel/verdict.h"

namespace calotype {

/// A connection from every rank to rank 0, watched by a thread of its own. A collective cannot say who failed
/// to join it, and cannot be interrupted; over these lines the ranks find out, agree on one verdict, and end.
class Lifelines {
 public:
  /// Called from the watching thread when the job has ended and the main thread has not taken notice, being
  /// stuck in a collective. It must end the process.
  using LastWords = std::function<void(const Verdict&)>;

  /// `lines` are by rank: all the others for rank 0, and for those only rank 0.
  Lifelines(int64_t rank, std::map<int64_t, LineSocket> lines, const std::vector<std::string>& hosts,
            double timeout, LastWords last_words);

  void count_collective() { ++collectives_; }
  /// Counts spells of work that the others must wait for, however long.
  void add_busy(int spells) { busy_ += spells; }

  /// Ends the job, and returns the verdict that stands: an earlier one, or else `own`. A failure first waits
  /// a moment, since a broken collective is only the echo of another rank's trouble. Only rank 0 calls a job
  /// done.
  Verdict conclude(const Verdict& own);

 private:
  void watch(const std::stop_token& stop);
  void hear(int64_t rank, const Json& message);
  void speak();
  void settle(const Verdict& verdict);

  int64_t rank_;
  std::map<int64_t, LineSocket> lines_;
  std::vector<RankSigns> signs_;
  double timeout_;
  LastWords last_words_;
  Stopwatch clock_;
  std::atomic<int64_t> collectives_ = 0;
  std::atomic<int> busy_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Verdict> verdict_;
  std::set<int64_t> answered_;  ///< the ranks that have sent a verdict
  double settled_at_ = 0;
  bool is_concluding_ = false;
  std::jthread watcher_;
};

}  // namespace calotype
