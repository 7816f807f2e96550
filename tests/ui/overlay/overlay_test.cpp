#include <QAbstractItemModelTester>
#include <QListView>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QSvgRenderer>

#include "tests/support/small_run.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/models/background.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"
#include "ui/overlay/overlay_page.h"
#include "ui/overlay/overlay_plot.h"
#include "ui/overlay/settings_diff.h"
#include "ui/widgets/heat_map.h"

namespace calotype::ui {

/// The Side by side page, and what the monitor's plots share with it.
class OverlayTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    small_.emplace();
    user_.emplace();
  }
  void cleanup() {
    finishCommands();
    user_.reset();
    finishBackgroundWork();
    small_.reset();
  }

  void realRunsAreOverlaidComparedAndExported() {
    const auto train = [this](const std::string& name, const std::string& batch, const std::string& steps) {
      return test::run_calotype({"train", small_->config, "--run", runs_home() / name, "--set",
                                 "train.name=" + name, "--set", "data.batch_size=" + batch, "--set",
                                 "train.steps=" + steps, "--set", "preview.every=4"})
          .status;
    };
    QCOMPARE(train("<b>narrow", "4", "8"), 0);
    QCOMPARE(train("=wide", "8", "4"), 0);
    user_->press("Ctrl+9");
    EVENTUALLY(user_->shows("No runs chosen") && list()->model()->rowCount() == 2);
    const QAbstractItemModelTester listTester(page()->findChild<QSortFilterProxyModel*>()->sourceModel());
    user_->typeIn("Find a run", "<B>NAR");
    QCOMPARE(list()->model()->rowCount(), 1);
    QTest::mouseClick(list()->viewport(), Qt::LeftButton, {}, {60, 10});
    user_->typeIn("Find a run", "=wide");
    QTest::keyClick(list(), Qt::Key_Home);
    QTest::keyClick(list(), Qt::Key_Space);
    EVENTUALLY(points() == QList<size_t>({8, 4}));
    QCOMPARE(user_->unnamedControl(), "");

    QCOMPARE(train("=wide", "8", "6"), 0);
    EVENTUALLY(points() == QList<size_t>({8, 6}));
    QVERIFY(plot()->marks()[1].resumes == std::vector<double>{4});
    user_->chooseTab("Horizontal axis", 2);
    QCOMPARE(plot()->traces()[0].line.back().step, 32.0);
    QVERIFY(plot()->marks()[1].checkpoints == std::vector<double>({32, 48}));
    clickAt(plot(), 31);
    EVENTUALLY(shownStep(0) == 8 && shownStep(1) == 4);
    user_->choose("Metric", "learning_rate");
    EVENTUALLY(user_->shows("learning_rate by samples seen"));
    QCOMPARE(plot()->view().smoothing, 0.0);

    QCOMPARE(test::run_calotype(
                 {"curves", runs_home() / "<b>narrow", runs_home() / "=wide", "--out", scratch("cli.csv")})
                 .status,
             0);
    exportTo("studio.csv");
    QCOMPARE(read_file(scratch("studio.csv")), read_file(scratch("cli.csv")));
    exportTo("plot.svg");
    const QString svg = toQt(read_file(scratch("plot.svg")));
    QVERIFY(QSvgRenderer(svg.toUtf8()).isValid() && svg.contains("&lt;b&gt;narrow") &&
            !svg.contains("<image"));

    user_->chooseTab("What to put side by side", 2);
    EVENTUALLY(settings().contains("data.batch_size 4 8"));
    const QAbstractItemModelTester diffTester(user_->find<QTableView>("Settings of the runs")->model());
    QVERIFY(settings().contains("train.steps 8 6") && !settings().contains("model.family nit nit"));
    user_->click("All settings");
    QVERIFY(settings().contains("model.family nit nit"));
    QCOMPARE(user_->unnamedControl(), "");
  }

  void theLegendReadsEachRunAtTheCursorAsItGrows() {
    test::WrittenRun first("Twin");
    test::WrittenRun second("Twin");
    first.start(0);
    first.addSteps(1, 100, 100);
    second.start(0);
    second.addSteps(1, 20, 40);
    for (const int step : {10, 90}) first.addPreview(step);
    showSideBySide({&first, &second});
    EVENTUALLY(points() == QList<size_t>({100, 20}));
    QVERIFY(plot()->traces()[0].run->label != plot()->traces()[1].run->label);
    QVERIFY(plot()->traces()[0].line[1].value > 50);
    QTest::keyClick(user_->find<QSlider>("Smoothing"), Qt::Key_Home);
    EVENTUALLY(legend() == "1 2");

    QTest::keyClick(plot(), Qt::Key_Home);
    QTest::keyClick(plot(), Qt::Key_PageDown);
    QCOMPARE(plot()->reading() + ": " + legend(), "Step 10: 10 4");
    QTest::keyClick(plot(), Qt::Key_Return);
    EVENTUALLY(shownStep(0) == 10);
    for (int press = 0; press < 3; ++press) QTest::keyClick(plot(), Qt::Key_PageDown);
    QCOMPARE(legend(), "2.5 –");
    second.addSteps(21, 50, 40);
    EVENTUALLY(legend() == "2.5 1");
    QTest::keyClick(plot(), Qt::Key_Plus);
    QCOMPARE(plot()->view().to - plot()->view().from, 100 * 0.8 * 0.8 * 0.8);

    user_->chooseTab("What to put side by side", 2);
    EVENTUALLY(user_->shows("cannot be compared") && user_->shows("config.yaml"));
    user_->chooseTab("What to put side by side", 0);
    user_->click("Open " + plot()->traces()[1].run->label);
    EVENTUALLY(user_->monitor().isVisible() && user_->monitor().watcher().run() == second.folder().path());
  }

  void theChoiceIsRestoredWithoutRunsThatHaveGone() {
    test::WrittenRun kept("Kept");
    test::WrittenRun gone("Gone");
    kept.addSteps(1, 5, 1);
    showSideBySide({&gone, &kept});
    user_->chooseTab("Horizontal axis", 1);
    user_->click("Log axis");
    const QVariantMap state = page()->state();
    user_->click("Uncheck all runs");
    QVERIFY(user_->shows("No runs chosen"));
    user_.emplace();
    fs::remove_all(gone.folder().path());

    page()->restore(state);
    user_->press("Ctrl+9");
    EVENTUALLY(points().size() == 1 && points()[0] > 0);
    QVERIFY(plot()->view().isLog && plot()->view().axis == CurveAxis::Time);
    for (int more = 0; more < OverlaidRuns::kMostRuns; ++more) page()->addRun(scratch(std::to_string(more)));
    QVERIFY(user_->shows("Up to 16 runs") && points().size() == OverlaidRuns::kMostRuns);
  }

  void theMonitorMarksItsCurvesAndAClickShowsThatStep() {
    test::WrittenRun run("Marks");
    run.start(0);
    for (const int step : {30, 60, 90}) {
      run.addSteps(step - 29, step, 1);
      run.addEvent("checkpoint", {{"step", step}});
      run.addPreview(step);
    }
    run.start(60);
    run.addSteps(61, 100, 1);
    run.addPreview(100);
    user_->chooseRun(0);
    const auto grey = [this] { return test::firstGrey(user_->find<PictureGrid>("Samples")); };
    EVENTUALLY(grey() == 100 && loss()->view().to == 100 &&
               loss()->marks()[0].checkpoints == std::vector<double>({30, 60}));
    QVERIFY(loss()->marks()[0].resumes == std::vector<double>{60});
    clickAt(loss(), 40);
    EVENTUALLY(grey() == 30);

    QTest::keyClick(loss(), Qt::Key_End);
    for (int press = 0; press < 4; ++press) QTest::keyClick(loss(), Qt::Key_PageUp);
    QVERIFY(loss()->accessibleDescription().contains("checkpoint") &&
            loss()->accessibleDescription().contains("Resumed"));
    QTest::keyClick(loss(), Qt::Key_Return);
    EVENTUALLY(grey() == 60);

    QTest::keyClick(loss(), Qt::Key_Plus);
    const double from = loss()->view().from;
    QTest::mousePress(loss()->canvas(), Qt::LeftButton, {}, {100, 40});
    QTest::mouseMove(loss()->canvas(), {160, 40});
    QTest::mouseRelease(loss()->canvas(), Qt::LeftButton, {}, {160, 40});
    QVERIFY(loss()->view().from < from);
    QCOMPARE(user_->monitor().previews().position(), 1);  // a drag picks nothing
  }

  void theHeatMapShowsEachLevelAgainstItsStart() {
    test::WrittenRun run("Heat");
    run.start(0);
    for (int step = 1; step <= 4; ++step) {
      run.addEvent("step",
                   {{"step", step},
                    {"metrics", {{"loss", 1}}},
                    {"loss_by_noise", {{"mean", {8.0 / step, -step, nullptr}}, {"count", {16, 16, 0}}}}});
    }
    user_->chooseRun(0);
    user_->chooseTab("Curves or log", 3);
    const auto* map = user_->find<NoiseMapPlot>("Loss by noise level and step");
    const auto colorAt = [map](double step, double noise) {
      return map->canvas()->grab().toImage().pixelColor(map->pixelOf({step, noise}).toPoint());
    };
    EVENTUALLY(map->cells().size() == 8 && colorAt(0.5, 0.2) == heatColor(1) &&
               colorAt(3.5, 0.5) == heatColor(0));
    QCOMPARE(std::pair(map->scale().low, map->scale().high), std::pair(-4.0, 8.0));
    user_->click("Relative to start");
    QCOMPARE(std::pair(map->cells()[6].ofStart, map->cells()[7].ofStart), std::pair(0.25, -2.0));
    EVENTUALLY(colorAt(0.5, 0.5) == heatColor(1));
    QCOMPARE(user_->unnamedControl(), "");

    exportTo("map.csv");
    QVERIFY(toQt(read_file(scratch("map.csv"))).contains("Heat,2,2,0,0.3333333333333333,4,16\n"));
    exportTo("map.svg");
    QVERIFY(!toQt(read_file(scratch("map.svg"))).contains("<image"));
    exportTo("map.png");
    for (const QImage& picture : {QImage(toQt(scratch("map.png"))), rendered("map.svg")})
      QCOMPARE(picture.pixelColor(picture.width() / 6, picture.height() / 2), heatColor(1));
    user_->click("Export the plots");
    user_->chooseFile(toQt(scratch("map.pdf")));
    EVENTUALLY(user_->shows("must end in .png, .svg or .csv"));
  }

  void aSpikeStaysInsideItsPlotInAnSvg() {
    test::WrittenRun run("Spike");
    for (int step = 1; step <= 99; ++step)
      run.addEvent("step", {{"step", step}, {"metrics", {{"loss", step == 50 ? 1e6 : 1}}}});
    showSideBySide({&run});
    QTest::keyClick(user_->find<QSlider>("Smoothing"), Qt::Key_Home);
    EVENTUALLY(points() == QList<size_t>{99} && plot()->view().smoothing == 0);
    exportTo("spike.svg");
    const QImage picture = rendered("spike.svg");
    const auto isBlank = [&](int y) {
      const QImage row = picture.copy(picture.width() / 3, y, picture.width() / 3, 1);
      QImage blank = row.copy();
      blank.fill(row.pixel(0, 0));
      return row == blank;
    };
    QVERIFY(isBlank(2) && !isBlank(picture.height() / 2));
  }

 private:
  fs::path scratch(const std::string& name) const { return small_->workspace / name; }
  OverlayPage* page() { return user_->window().findChild<OverlayPage*>(); }
  OverlayPlot* plot() { return page()->findChild<OverlayPlot*>(); }
  MetricPlot* loss() { return user_->find<MetricPlot>("Loss"); }
  QListView* list() { return user_->find<QListView>("Runs to put side by side"); }
  void showSideBySide(const std::vector<const test::WrittenRun*>& runs) {
    for (const test::WrittenRun* run : runs) page()->addRun(run->folder().path());
    user_->press("Ctrl+9");
    EVENTUALLY(plot()->isVisible());
  }
  QList<size_t> points() {
    QList<size_t> counts;
    for (const OverlayPlot::Trace& trace : plot()->traces()) counts << trace.line.size();
    return counts;
  }
  QString legend() { return plot()->traces()[0].value + ' ' + plot()->traces()[1].value; }
  int64_t shownStep(size_t run) {
    const std::optional<Preview>& shown = plot()->traces()[run].run->previews.shown();
    return shown && !shown->pictures.isEmpty() ? shown->mark.step : -1;
  }
  QStringList settings() {
    const QAbstractItemModel* model = page()->findChild<QTableView*>()->model();
    QStringList rows;
    for (int row = 0; row < model->rowCount(); ++row) {
      const auto cell = [&](int column) { return model->index(row, column).data().toString(); };
      rows << cell(0) + ' ' + cell(1) + ' ' + cell(2);
    }
    return rows;
  }
  static void clickAt(const RangePlot* plot, double position) {
    QTest::qWait(0);  // lets the plot lay itself out
    QTest::mouseClick(plot->canvas(), Qt::LeftButton, {}, {qRound(plot->pixelOf({position}).x()), 60});
  }
  void exportTo(const std::string& name) {
    user_->click("Export the plots");
    user_->chooseFile(toQt(scratch(name)));
    EVENTUALLY(user_->shows("Exported to " + toQt(scratch(name))));
  }
  QImage rendered(const std::string& name) const {
    QSvgRenderer svg(toQt(scratch(name)));
    QImage picture(svg.viewBox().size(), QImage::Format_RGB32);
    QPainter painter(&picture);
    svg.render(&painter);
    painter.end();
    return picture;
  }

  std::optional<test::SmallRun> small_;
  std::optional<test::Driver> user_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::OverlayTest)
#include "overlay_test.moc"
