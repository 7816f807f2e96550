// studio_data_benchmark pictures FOLDER COUNT: writes a dataset.
// studio_data_benchmark browse RUN: works the data page, and holds it to its targets. See studio-data.
#include <sys/resource.h>

#include <QApplication>
#include <QBuffer>
#include <QElapsedTimer>
#include <QPainter>
#include <QScrollBar>
#include <QTest>

#include <cstdio>
#include <ctime>

#include "core/base/text.h"
#include "ui/data/data_page.h"
#include "ui/data/sample_browser.h"
#include "ui/models/commands.h"
#include "ui/pages/main_window.h"

namespace calotype::ui {
namespace {

constexpr double kLongestStall = 100;  // ms
constexpr double kMostMegabytes = 500;

/// The files are small, and are enlarged to their buckets, so that thumbnails have their full size.
void writePictures(const fs::path& folder, int count) {
  std::vector<std::string> pictures;
  for (int kind = 0; kind < 97; ++kind) {
    QImage picture(24 + 4 * (kind % 11), 40, QImage::Format_RGB32);
    picture.fill(QColor::fromHsv(kind * 37 % 360, 120, 220));
    QPainter(&picture).drawEllipse(picture.rect().center(), 4 + kind % 9, 12);
    QBuffer file;
    picture.save(&file, "JPEG");
    pictures.push_back(file.data().toStdString());
  }
  for (int at = 0; at < count; ++at) {
    const fs::path kind = folder / ("class " + std::to_string(at % 10));
    if (at < 10) create_folders(kind);
    const std::string stem = kind / std::to_string(at);
    write_file(stem + ".jpg", pictures[at % pictures.size()]);
    write_file(stem + ".txt", (at % 3 == 0 ? "an oval on paper, number " : "a ring on a wall, number ") +
                                  std::to_string(at));
  }
}

/// The longest gap between ticks of the event loop, and the most CPU time that its thread used in one.
class StallWatch {
 public:
  StallWatch() {
    QObject::connect(&ticks_, &QTimer::timeout, [this] { tick(); });
    ticks_.setTimerType(Qt::PreciseTimer);
    ticks_.start(5);
    gap_.start();
    phase_.start();
  }

  /// Of what has happened since the last report. Returns whether it met the target.
  bool report(const char* what) {
    tick();
    std::printf("%-10s %6.1f s   longest stall %4.0f ms   most work in one %4.0f ms\n", what,
                static_cast<double>(phase_.restart()) / 1000, longest_, busiest_);
    busiest_ = 0;
    return std::exchange(longest_, 0) <= kLongestStall;
  }

 private:
  static double threadMilliseconds() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return 1e3 * static_cast<double>(used.tv_sec) + 1e-6 * static_cast<double>(used.tv_nsec);
  }
  void tick() {
    longest_ = std::max(longest_, static_cast<double>(gap_.restart()));
    const double now = threadMilliseconds();
    busiest_ = std::max(busiest_, now - std::exchange(used_, now));
  }

  QTimer ticks_;
  QElapsedTimer gap_;
  QElapsedTimer phase_;
  double used_ = threadMilliseconds();
  double longest_ = 0;
  double busiest_ = 0;
};

template <class Widget>
Widget* control(const QWidget& page, const QString& name) {
  for (Widget* widget : page.findChildren<Widget*>()) {
    if (widget->accessibleName() == name) return widget;
  }
  throw std::runtime_error("The page has no " + name.toStdString());
}

void await(const std::function<bool()>& condition) {
  QEventLoop loop;
  QTimer looks;
  QObject::connect(&looks, &QTimer::timeout, [&] {
    if (condition()) loop.exit(0);
  });
  QTimer::singleShot(900'000, &loop, [&] { loop.exit(1); });
  looks.start(10);
  if (loop.exec() != 0) throw std::runtime_error("The page never got there.");
}

int browse(const fs::path& run) {
  MainWindow window;
  window.show();
  window.activateWindow();
  await([&] { return window.isActiveWindow(); });
  auto& page = *window.findChild<DataPage*>();
  auto& grid = *page.findChild<SampleGrid*>();
  const SampleModel& samples = grid.samples();
  const auto isDrawn = [&] {
    const int first = grid.indexAt({10, 10}).row();
    const int last = grid.indexAt({10, grid.viewport()->height() - 1}).row();
    return first >= 0 && samples.tileAt(first) != nullptr && samples.tileAt(std::max(first, last)) != nullptr;
  };
  int lists = 0;
  QObject::connect(&samples, &SampleModel::modelReset, [&] { ++lists; });
  const auto relist = [&](const std::function<void()>& change) {
    const int before = lists;
    change();
    await([&] { return lists > before && isDrawn(); });
  };

  StallWatch watch;
  page.showRun(run);
  QTest::keySequence(window.windowHandle(), QKeySequence("Ctrl+D"));
  await([&] { return samples.rowCount() > 0 && isDrawn(); });
  std::printf("%d samples\n", samples.rowCount());
  bool isSmooth = watch.report("open");

  QScrollBar* bar = grid.verticalScrollBar();
  await([&] {  // dragged from end to end
    bar->setValue(bar->value() + bar->maximum() / 100 + 1);
    return bar->value() == bar->maximum();
  });
  // Enough large tiles to fill their cache.
  control<QSlider>(page, "Thumbnail size")->setValue(320);
  for (int stop = 0; stop < 60; ++stop) {
    bar->setValue(bar->maximum() / 60 * stop);
    await(isDrawn);
  }
  control<QSlider>(page, "Thumbnail size")->setValue(112);
  isSmooth &= watch.report("scroll");

  auto* search = control<QLineEdit>(page, "Search the samples");
  for (const char* typed : {"r", "ring", "ring 77", ""}) relist([&] { search->setText(typed); });
  isSmooth &= watch.report("search");
  auto* order = control<QComboBox>(page, "Order of samples");
  for (const int choice : {1, 0, 1}) relist([&] { order->setCurrentIndex(choice); });
  isSmooth &= watch.report("sort");

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double megabytes = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  std::printf("peak memory of the studio %.0f MB\ntargets: %.0f ms, %.0f MB\n", megabytes, kLongestStall,
              kMostMegabytes);
  finishCommands();
  return isSmooth && megabytes < kMostMegabytes ? 0 : 1;
}

}  // namespace
}  // namespace calotype::ui

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "pictures") {
    calotype::ui::writePictures(words.at(1), std::stoi(words.at(2)));
    return 0;
  }
  const int status = calotype::ui::browse(words.at(1));
  calotype::ui::finishBackgroundWork();
  return status;
}
