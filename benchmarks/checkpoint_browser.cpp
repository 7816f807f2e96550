// How long the checkpoint browser holds up the event loop, with 200 runs of 50 checkpoints:
//   ninja -C build checkpoint_browser_benchmark && xvfb-run -a build/bin/checkpoint_browser_benchmark
#include <sys/resource.h>

#include <QScrollBar>
#include <QTimer>

#include <ctime>

#include "core/base/console.h"
#include "core/base/stopwatch.h"
#include "tests/checkpoints/written_checkpoint.h"
#include "tests/support/workspace.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/checkpoints/checkpoint_table.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype {
namespace {

constexpr int kRuns = 200;
constexpr int kCheckpointsEach = 50;
constexpr double kLongestStall = 0.1;

double thread_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void write_runs(const fs::path& picture) {
  for (int number = 0; number < kRuns; ++number) {
    const RunFolder run(new_run_path(cat("run ", number * 37 % kRuns)));
    run.write_identity();
    for (int step = 1; step <= kCheckpointsEach; ++step) {
      test::write_report(test::write_empty_checkpoint(run, step), 100, (number * 31 + step * 17) % 997);
      create_folders(preview_folder(run, step));
      fs::create_hard_link(picture, preview_folder(run, step) / "000.png");
    }
  }
}

/// Returns whether the thread's own time stayed within the limit. Its waits for a busy processor are only
/// shown.
bool browse() {
  test::Driver user;
  auto* table = user.window().findChild<ui::CheckpointTable*>();
  auto* model = user.window().findChild<ui::CheckpointModel*>();
  Table figures = {{"WHILE", "LONGEST STALL", "OF PROCESSOR TIME", "TOOK"}};
  double worst = 0;
  const auto measure = [&](const std::string& name, const std::function<void()>& deed,
                           const std::function<bool()>& is_done) {
    double stall = 0;
    double busy = 0;
    const Stopwatch whole;
    QTimer::singleShot(0, deed);
    for (int turn = 0; turn < 30 || !is_done(); ++turn) {
      const Stopwatch watch;
      const double before = thread_seconds();
      QCoreApplication::processEvents();
      stall = std::max(stall, watch.seconds());
      busy = std::max(busy, thread_seconds() - before);
      QTest::qSleep(5);
    }
    figures.push_back({name, format_fixed(1000 * stall, 0) + " ms", format_fixed(1000 * busy, 0) + " ms",
                       format_fixed(whole.seconds(), 1) + " s"});
    worst = std::max(worst, busy);
  };
  const auto lists = [&](int rows) { return [model, rows] { return model->rowCount() == rows; }; };
  const int all = kRuns * kCheckpointsEach;
  QTest::qWait(1500);  // for the window's own start
  measure(
      "opening", [&] { QTest::keySequence(user.window().windowHandle(), QKeySequence("Ctrl+6")); },
      lists(all));
  measure(
      "sorting by run", [&] { table->sortByColumn(ui::CheckpointModel::Run, Qt::AscendingOrder); },
      lists(all));
  measure(
      "sorting by score", [&] { table->sortByColumn(ui::CheckpointModel::Frechet, Qt::AscendingOrder); },
      lists(all));
  QScrollBar* bar = table->verticalScrollBar();
  QTimer scroller;
  QObject::connect(&scroller, &QTimer::timeout, [&] { bar->setValue(bar->value() + bar->maximum() / 100); });
  measure("scrolling", [&] { scroller.start(20); }, [&] { return bar->value() == bar->maximum(); });
  scroller.stop();
  measure("choosing all", [&] { table->selectAll(); }, lists(all));
  test::write_empty_checkpoint(known_runs().front(), 1000);
  measure("a new checkpoint comes, with all chosen", [] {}, lists(all + 1));
  measure(
      "searching", [&] { user.find<QLineEdit>("Search checkpoints")->setText("best"); },
      [&] { return model->rowCount() < all; });
  print_table(figures);
  return worst <= kLongestStall;
}

}  // namespace
}  // namespace calotype

int main(int argc, char** argv) {
  using namespace calotype;
  const test::Workspace workspace;
  const QApplication application(argc, argv);
  QImage picture(512, 512, QImage::Format_RGB32);
  picture.fill(Qt::darkCyan);
  picture.save(ui::toQt(workspace / "picture.png"));
  write_runs(workspace / "picture.png");
  const bool is_smooth = browse();
  ui::finishCommands();
  ui::finishBackgroundWork();
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  print_table({{"Peak memory", format_bytes(1024.0 * static_cast<double>(usage.ru_maxrss))}});
  return is_smooth ? 0 : 1;
}
