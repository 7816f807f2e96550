#include "benchmarks/studio_program/scenarios.h"

#include <QApplication>
#include <QListView>
#include <QScrollBar>
#include <QWheelEvent>

#include "benchmarks/studio_program/made_runs.h"
#include "core/base/text.h"
#include "core/run/events.h"
#include "ui/models/qt_text.h"
#include "ui/overlay/overlay_page.h"
#include "ui/overlay/overlay_plot.h"
#include "ui/pages/monitor_page.h"

namespace calotype::benchmark {
namespace {

using namespace ui;

constexpr int64_t kManySteps = 1'000'000;
constexpr int64_t kManyPreviews = 10'000;
constexpr int kManyRuns = 200;
constexpr double kLongestStall = 100;
constexpr double kLongestRedraw = 16;

template <class Widget>
Widget* shown(const MainWindow& window, const QString& name) {
  Widget* found = nullptr;
  waitUntil([&] {
    for (Widget* widget : window.findChildren<Widget*>()) {
      if (widget->isVisible() && widget->accessibleName() == name) found = widget;
    }
    return found != nullptr;
  });
  return found;
}

void press(const MainWindow& window, const QString& keys) {
  for (QAction* action : window.findChildren<QAction*>()) {
    if (action->shortcut() == QKeySequence(keys)) return action->trigger();
  }
  throw std::runtime_error("nothing has the shortcut " + keys.toStdString());
}

bool reaches(const Curve& line, int64_t step) {
  return !line.empty() && line.back().step >= static_cast<double>(step);
}

/// Returns the plot of its loss once that is on the screen up to `lastStep`.
MetricPlot* openRun(MainWindow& window, const std::string& name, int64_t lastStep) {
  const fs::path run = runs_home() / name;
  const auto* monitor = window.findChild<MonitorPage*>();
  window.open(toQt(run));
  waitUntil([&] { return monitor->watcher().run() == run && monitor->watcher().isCaughtUp(); });
  auto* loss = shown<MetricPlot>(window, "Loss");
  untilPainted(loss->canvas(), [&] {
    waitUntil([&] { return reaches(loss->line(), lastStep); });
    loss->canvas()->update();
  });
  return loss;
}

/// Zooms in from all steps to a few hundred and out again, each time until the window has been painted.
Cost redrawCost(const RangePlot* plot) {
  std::vector<Cost> costs;
  const QPoint middle = plot->canvas()->rect().center();
  for (int notch = 0; notch < 80; ++notch) {
    QWheelEvent wheel(middle, middle, {}, {0, notch < 40 ? 120 : -120}, {}, {}, Qt::NoScrollPhase, false);
    waitFor(20);
    costs.push_back(untilPainted(plot->canvas(), [&] { QApplication::sendEvent(plot->canvas(), &wheel); }));
  }
  return percentile(costs, 0.95);
}

/// Looks at the pixels, well above the noise, for a line at each spike.
int spikesLost(const MetricPlot* loss) {
  const QImage picture = loss->canvas()->grab().toImage();
  int lost = 0;
  for (int64_t step = kStepsBetweenSpikes; step <= kManySteps; step += kStepsBetweenSpikes) {
    const double x = loss->pixelOf({static_cast<double>(step)}).x() * picture.devicePixelRatio();
    const auto pixel = [&](int aside) { return picture.pixel(qRound(x) + aside, picture.height() / 4); };
    if (pixel(-1) == pixel(8) && pixel(0) == pixel(8) && pixel(1) == pixel(8)) ++lost;
  }
  return lost;
}

double longestWaitForStep(const MetricPlot* loss) {
  PatientAppender events(RunFolder(runs_home() / "long").events_file());
  double longest = 0;
  for (int more = 1; more <= 25; ++more) {
    waitFor(7 * more);  // at every phase of the polling
    const Cost cost = untilPainted(loss->canvas(), [&] {
      events.append(stepLine(kManySteps + more));
      waitUntil([&] { return loss->view().to == static_cast<double>(kManySteps + more); });
      loss->canvas()->update();
    });
    longest = std::max(longest, cost.wall);
  }
  return longest;
}

void measureManySteps(MainWindow& window, Figures& figures) {
  StallMeter stalls;
  const Cost start = Cost::now(CLOCK_PROCESS_CPUTIME_ID);
  const MetricPlot* loss = openRun(window, "long", kManySteps - 2000);
  waitUntil([&] { return loss->view().to == kManySteps; });
  figures.add("A million steps: opening", Cost::now(CLOCK_PROCESS_CPUTIME_ID) - start, 2000);
  waitFor(500);
  figures.add("A million steps: longest stall while opening", stalls.takeLongest(), kLongestStall);
  figures.add("A million steps: spikes lost, of 21", spikesLost(loss), "", 0);
  figures.add("A million steps: redrawing all plots", redrawCost(loss), kLongestRedraw);
  figures.add("A million steps: a new step, at the latest", longestWaitForStep(loss), "ms", 250);
  for (const int smoothing : {60, 100, 0, 25}) {
    shown<QSlider>(window, "Smoothing")->setValue(smoothing);
    waitFor(250);
  }
  shown<QTabBar>(window, "Curves or log")->setCurrentIndex(3);
  figures.add("A million steps: redrawing the heat map",
              redrawCost(shown<RangePlot>(window, "Loss by noise level and step")), kLongestRedraw);
  figures.addMemory("A million steps: memory");

  window.findChild<OverlayPage*>()->addRun(runs_home() / "long");
  press(window, "Ctrl+9");
  const auto* overlaid = shown<OverlayPlot>(window, "Overlaid curves");
  waitUntil([&] { return overlaid->view().to > kManySteps; });
  shown<QTabBar>(window, "Horizontal axis")->setCurrentIndex(static_cast<int>(CurveAxis::Time));
  figures.add("A million steps: redrawing side by side, by time", redrawCost(overlaid), kLongestRedraw);
  figures.add("A million steps: longest stall after opening", stalls.takeLongest(), kLongestStall);
  figures.addMemory("A million steps: memory with both pages");
}

void measureManyPreviews(MainWindow& window, Figures& figures) {
  StallMeter stalls;
  openRun(window, "previews", 9 * kManyPreviews);
  const PreviewModel& previews = window.findChild<MonitorPage*>()->previews();
  waitUntil([&] { return previews.shown() && std::ssize(previews.marks()) == kManyPreviews; });
  auto* slider = shown<QSlider>(window, "Training step");
  for (int position = 0; position < kManyPreviews; position += 41) {
    slider->setValue(position);
    waitFor(12);
  }
  waitUntil([&] { return previews.shown()->mark == previews.marks()[slider->value()]; });
  figures.add("10,000 previews: longest stall, opening and scrubbing", stalls.takeLongest(), kLongestStall);
  figures.addMemory("10,000 previews: memory");
}

void scrollThroughViews(const MainWindow& window) {
  for (int percent = 0; percent <= 100; percent += 2) {
    for (const QAbstractItemView* view : window.findChildren<QAbstractItemView*>()) {
      if (view->isVisible())
        view->verticalScrollBar()->setValue(view->verticalScrollBar()->maximum() * percent / 100);
    }
    waitFor(40);
  }
}

void measureManyRuns(MainWindow& window, Figures& figures) {
  StallMeter stalls;
  const auto* list = shown<QListView>(window, "Runs");
  waitUntil([&] { return list->model()->rowCount() == kManyRuns; });
  for (int run = 0; run < kManyRuns; run += 20) openRun(window, cat("run-", run), 990);
  scrollThroughViews(window);
  figures.add("200 runs: longest stall, listing and opening", stalls.takeLongest(), kLongestStall);
  press(window, "Ctrl+6");
  waitFor(3000);
  scrollThroughViews(window);
  figures.add("200 runs: longest stall on Checkpoints", stalls.takeLongest(), kLongestStall);
  press(window, "Ctrl+9");
  for (int run = 0; run < OverlaidRuns::kMostRuns; ++run) {
    waitFor(100);
    window.findChild<OverlayPage*>()->addRun(runs_home() / cat("run-", run));
  }
  scrollThroughViews(window);
  figures.add("200 runs: longest stall with 16 side by side", stalls.takeLongest(), kLongestStall);
  figures.addMemory("200 runs: memory");
}

void makeManyRuns() {
  for (int run = 0; run < kManyRuns; ++run) makeRun({cat("run-", run), 1000, 250, 250});
}

}  // namespace

std::vector<Scenario> scenarios() {
  return {{"steps", [] { makeRun({"long", kManySteps, 1000, 500}); }, measureManySteps},
          {"previews", [] { makeRun({"previews", 10 * kManyPreviews, 10, 10}); }, measureManyPreviews},
          {"runs", makeManyRuns, measureManyRuns}};
}

}  // namespace calotype::benchmark
