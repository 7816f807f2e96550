#include "benchmarks/studio_program/meters.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QEventLoop>

#include <algorithm>
#include <cmath>

#include "core/base/files.h"

namespace calotype::benchmark {
namespace {

double millisecondsOn(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
}

double toTenths(double value) {
  return std::round(10 * value) / 10;
}

class PaintSpy : public QObject {
 public:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    hasPainted = hasPainted || event->type() == QEvent::Paint;
    return false;
  }
  bool hasPainted = false;
};

}  // namespace

Cost Cost::now(clockid_t cpuClock) {
  return {millisecondsOn(CLOCK_MONOTONIC), millisecondsOn(cpuClock)};
}

Cost percentile(std::vector<Cost> costs, double share) {
  Cost found;
  for (double Cost::* clock : {&Cost::wall, &Cost::cpu}) {
    std::ranges::sort(costs, {}, clock);
    found.*clock = costs[std::lround(share * static_cast<double>(costs.size() - 1))].*clock;
  }
  return found;
}

void waitFor(int milliseconds) {
  QEventLoop loop;
  QTimer::singleShot(milliseconds, Qt::PreciseTimer, &loop, &QEventLoop::quit);
  loop.exec();
}

void waitUntil(const std::function<bool()>& condition) {
  QTimer waker;
  waker.start(100);
  for (const QDeadlineTimer deadline(120'000); !condition();) {
    if (deadline.hasExpired()) throw std::runtime_error("the window did not get there in two minutes");
    QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
}

Cost untilPainted(QWidget* widget, const std::function<void()>& action) {
  PaintSpy spy;
  const Cost start = Cost::now();
  action();
  widget->installEventFilter(&spy);
  waitUntil([&] { return spy.hasPainted; });
  QCoreApplication::processEvents();  // and whatever else is due
  return Cost::now() - start;
}

StallMeter::StallMeter() {
  timer_.setTimerType(Qt::PreciseTimer);
  QObject::connect(&timer_, &QTimer::timeout, [this] { tick(); });
  timer_.start(2);
}

void StallMeter::tick() {
  const Cost now = Cost::now();
  const Cost gap = now - std::exchange(last_, now);
  longest_ = {std::max(longest_.wall, gap.wall), std::max(longest_.cpu, gap.cpu)};
}

Cost StallMeter::takeLongest() {
  tick();
  return std::exchange(longest_, {});
}

void Figures::add(const std::string& what, double value, const std::string& unit, double limit) {
  json_.push_back({{"what", what},
                   {"value", toTenths(value)},
                   {"unit", unit},
                   {"target", limit},
                   {"met", value <= limit}});
}

void Figures::add(const std::string& what, const Cost& cost, double limit) {
  add(what, cost.wall, "ms", limit);
  json_.back()["cpu"] = toTenths(cost.cpu);
}

void Figures::addMemory(const std::string& what) {
  const std::string status = read_file("/proc/self/status");
  const std::string label = "VmHWM:";
  add(what, 1.024e-3 * std::stod(status.substr(status.find(label) + label.size())), "MB", 500);
}

}  // namespace calotype::benchmark
