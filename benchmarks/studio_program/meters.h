#pragma once

#include <QTimer>
#include <QWidget>

#include <ctime>
#include <functional>

#include "core/base/json.h"

namespace calotype::benchmark {

/// In milliseconds. The time on a CPU tells what a busy machine added to the time that passed.
struct Cost {
  double wall = 0;
  double cpu = 0;

  /// Since some moment, of the GUI thread or with CLOCK_PROCESS_CPUTIME_ID of all.
  static Cost now(clockid_t cpuClock = CLOCK_THREAD_CPUTIME_ID);
  Cost operator-(const Cost& earlier) const { return {wall - earlier.wall, cpu - earlier.cpu}; }
};

/// Each clock's value at a share of the way from the least to the greatest.
Cost percentile(std::vector<Cost> costs, double share);

/// Runs the event loop.
void waitFor(int milliseconds);
/// Throws if it has not come true in two minutes.
void waitUntil(const std::function<bool()>& condition);
/// Does something, and runs the event loop until `widget` has been painted.
Cost untilPainted(QWidget* widget, const std::function<void()>& action);

/// The longest that the event loop has kept a timer waiting.
class StallMeter {
 public:
  StallMeter();
  /// Since the last call.
  Cost takeLongest();

 private:
  void tick();

  QTimer timer_;
  Cost last_ = Cost::now();
  Cost longest_;
};

/// Figures, each with `what`, `value`, `unit`, `target` (a limit), `met` and perhaps `cpu`.
class Figures {
 public:
  void add(const std::string& what, double value, const std::string& unit, double limit);
  void add(const std::string& what, const Cost& cost, double limit);
  /// The process's peak resident set, mapped pages included.
  void addMemory(const std::string& what);
  const Json& json() const { return json_; }

 private:
  Json json_ = Json::array();
};

}  // namespace calotype::benchmark
