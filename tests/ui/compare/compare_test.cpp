#include <QAbstractItemModelTester>

#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "tests/support/small_run.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/compare/compare_form.h"
#include "ui/compare/compare_page.h"
#include "ui/compare/compare_viewer.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"

namespace calotype::ui {

/// The page against a real run of classes, a published model of clips and real workers.
class CompareTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    run_.emplace();
    QCOMPARE(run_->train({"optimizer.learning_rate=2e-2", "preview.every=12", "sample.steps=4"}).status, 0);
  }
  void init() {
    user_.emplace();
    user_->press("Ctrl+7");
    EVENTUALLY(page()->isVisible());
    new QAbstractItemModelTester(model(), QAbstractItemModelTester::FailureReportingMode::QtTest, model());
  }
  void cleanup() {
    user_.reset();
    finishCommands();
    finishBackgroundWork();
  }

  void columnsRowsAndAxesAreEdited() {
    QVERIFY(user_->shows("Nothing to compare yet"));
    user_->choose("Model", "small");
    user_->click("Add as a column");
    waitForGrid(2, 1);
    auto* subjects = user_->find<QPlainTextEdit>("Prompts or classes");
    QCOMPARE(subjects->toPlainText(),
             toQt(*model()->grid().rows[0].label + "\n" + *model()->grid().rows[1].label));

    user_->click("The untouched base too");
    waitForGrid(2, 2);
    QCOMPARE(model()->headerData(0, Qt::Horizontal).toString(), "Base");
    QCOMPARE(model()->grid().count(GridCell::State::Cached), 2);

    user_->typeIn("Prompts or classes", "3");
    user_->typeIn("Seeds", "7, 8 9");
    user_->typeIn("Guidances", "1, 3");
    user_->press("Ctrl+Return");
    waitForGrid(3, 4);
    QCOMPARE(model()->grid().rows[2].seed, 9);
    QCOMPARE(model()->headerData(3, Qt::Horizontal, CompareModel::kDetailRole).toString(), "guidance 3");
    QVERIFY(user_->window().width() <= 1280 && user_->window().minimumSizeHint().height() <= 720);

    user_->typeIn("Step counts", "many");
    user_->press("Ctrl+Return");
    EVENTUALLY(user_->find<Banner>("Comparison failure"));
    QVERIFY(user_->find<Banner>("Comparison failure")->message().contains("--steps"));
    QVERIFY(model()->pictures(2, 3) != nullptr);

    // What was typed stays for a checkpoint of the same run, and goes for another model.
    page()->compare({{toQt(checkpoint_at(run_->run, 4).path()), "Early"}});
    QCOMPARE(user_->find<QLineEdit>("Seeds")->text(), "7, 8 9");
    QCOMPARE(subjects->toPlainText(), "3");
    page()->compare({{toQt(run_->workspace / "absent"), "Other"}});
    QCOMPARE(user_->find<QLineEdit>("Seeds")->text(), "");

    user_->click("Remove the model");
    QVERIFY(user_->shows("Nothing to compare yet"));
  }

  void everyViewSharesOneZoomAndOneStep() {
    compareTwo();
    auto* table = user_->find<CompareTable>("Compared pictures");
    const auto cornerOfCell = [&](int row, int column) {
      return greyAt(table->viewport(),
                    table->pictureRect(model()->index(row, column)).topLeft() + QPoint(2, 2));
    };
    for (int presses = 0; presses < 4; ++presses) QTest::keyClick(table, Qt::Key_Plus);
    for (int presses = 0; presses < 9; ++presses) QTest::keyClick(table, Qt::Key_Right, Qt::ShiftModifier);
    const QRect place = table->pictureRect(model()->index(0, 0));
    QTest::mousePress(table->viewport(), Qt::LeftButton, {}, place.center());
    QTest::mouseMove(table->viewport(), place.center() + QPoint(0, 2 * place.height()));
    QTest::mouseRelease(table->viewport(), Qt::LeftButton, {}, place.center());
    for (const int cell : {0, 1, 2, 3})
      QCOMPARE(cornerOfCell(cell / 2, cell % 2), qGray(fileOf(cell / 2, cell % 2, "000.png").pixel(21, 0)));

    user_->click("Show whole pictures");
    user_->chooseTab("Trajectories show", 1);
    QTest::keyClick(table, Qt::Key_Comma);
    QVERIFY(user_->shows("Step 3 of 4"));
    for (const int column : {0, 1})
      QCOMPARE(cornerOfCell(1, column), qGray(fileOf(1, column, "000.state.png").pixel(3 * 28, 0)));
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_End);

    table->setCurrentIndex(model()->index(1, 1));
    QTest::keyClick(table, Qt::Key_Return);
    auto* wipe = user_->find<PairCanvas>("Wipe from A to B");
    QVERIFY(wipe != nullptr);
    const QImage first = fileOf(1, 0, "000.png");
    const QImage second = fileOf(1, 1, "000.png");
    QVERIFY(first != second);
    QCOMPARE(rowOn(wipe, 0, 2), greysOf(first, 2).mid(0, 14) + greysOf(second, 2).mid(14));
    QTest::mouseClick(wipe, Qt::LeftButton, {},
                      wipe->pictureRect().center() + QPoint(wipe->pictureRect().width() / 4, 0));
    QCOMPARE(rowOn(wipe, 0, 2), greysOf(first, 2).mid(0, 21) + greysOf(second, 2).mid(21));

    user_->press("Alt+3");
    user_->chooseTab("Gain", 1);
    QList<int> doubled;
    double sum = 0;
    for (int at = 0; at < 28 * 28; ++at) {
      const int apart =
          std::abs(qGray(first.pixel(at % 28, at / 28)) - qGray(second.pixel(at % 28, at / 28)));
      if (at / 28 == 2) doubled << std::min(255, 2 * apart);
      sum += apart;
    }
    QCOMPARE(rowOn(user_->find<PairCanvas>("Difference of A and B"), 0, 2), doubled);
    EVENTUALLY(user_->shows(toQt(cat("Mean difference ", format_fixed(sum / 28 / 28, 2)))));

    user_->press("Alt+5");
    const WeightChange& change = model()->grid().weight_change;
    QTest::keyClick(user_->find<QWidget>("Layers"), Qt::Key_Right);
    QVERIFY(page()->findChild<WeightPlot*>()->reading().startsWith(toQt(change.layers.at(1))));
    QCOMPARE(user_->find<RowTable>("Weight changes")->topLevelItem(0)->text(2),
             formatNumber(roughly(100 * change.columns[0].layers[1])) + '%');
    for (int view = CompareViewer::Grid; view <= CompareViewer::Weights; ++view) {
      user_->chooseTab("View", view);
      QCOMPARE(user_->unnamedControl(), "");
      QCOMPARE(user_->tabOrderFault(), "");
    }
  }

  void aVoteNamesTheColumnsOnlyAtItsEnd() {
    compareTwo();
    user_->chooseTab("View", CompareViewer::Vote);
    user_->click("Start the vote");
    auto* pair = user_->find<PairCanvas>("The two to choose from");
    QTest::keyClick(pair, Qt::Key_Down);
    QTest::keyClick(pair, Qt::Key_Backspace);
    for (int round = 1; round <= 2; ++round) {
      QVERIFY(user_->shows(QString("%1 of 2").arg(round)) && !user_->shows("Late") &&
              !user_->find<QWidget>("Column A"));
      const QList<int> left = rowOn(pair, 0, 2);
      const bool isLate =
          left == greysOf(fileOf(0, 1, "000.png"), 2) || left == greysOf(fileOf(1, 1, "000.png"), 2);
      QTest::keyClick(pair, isLate ? Qt::Key_Left : Qt::Key_Right);
    }
    QVERIFY(user_->shows("Early: 0\nLate: 2\nNo difference: 0") && user_->shows("such a lead 50"));
  }

  void aVoteShufflesRowsAndSides() {
    BlindVote vote({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, {4, 2}, RandomStream(1, "vote"));
    std::vector<int> rows;
    std::set<int> onTheLeft;
    while (!vote.hasEnded()) {
      rows.push_back(vote.round().row);
      onTheLeft.insert(vote.round().columns[0]);
      vote.cast(vote.round().columns[0] == (rows.size() == 1 ? 2 : 4) ? 0 : 1);
    }
    QVERIFY(!std::ranges::is_sorted(rows) && std::set(rows.begin(), rows.end()).size() == 10 &&
            onTheLeft.size() == 2);
    QCOMPARE(vote.wins(4), 9);
    QCOMPARE(vote.chanceOfLead(), 2.0 * (1 + 10) / 1024);
  }

  void drawingStopsAndARestoredPageDrawsNothing() {
    compareTwo();
    user_->typeIn("Step counts", "4, 1000");
    user_->press("Ctrl+Return");
    EVENTUALLY(model()->index(0, 1).data().toString().endsWith("of 1000"));
    user_->click("Stop");
    QVERIFY(user_->shows("4 cells not drawn"));
    QCOMPARE(model()->index(0, 1).data().toString(), "Not drawn");

    const QVariantMap state = page()->state();
    user_.emplace();
    page()->restore(state);
    QVERIFY(!model()->isBusy());
    user_->press("Ctrl+7");
    EVENTUALLY(user_->shows("4 cells not drawn") && model()->pictures(1, 2));
    QCOMPARE(page()->state(), state);

    const fs::path file = run_->workspace / "saved.html";
    user_->click("Save as HTML…");
    user_->chooseFile(toQt(file));
    EVENTUALLY(user_->shows("Saved as"));
    QCOMPARE(toQt(read_file(file)).count("\"picture\":\"data:image/png"), 4);
  }

  void clipsPlayBesideAModelThatCannotDrawThem() {
    page()->restore(
        CompareRequest{.models = {{toQt(run_->run.path()), "Classes"},
                                  {toQt(test::source_path("tests/reference/wan/model")), "Clips"}},
                       .subjects = {"-a <b>fox"},
                       .steps = "2",
                       .width = 32,
                       .height = 32,
                       .trajectoryFrames = 0}
            .toState());
    user_->click("Draw");
    waitForGrid(1, 2);
    QVERIFY(model()->index(0, 0).data().toString().contains("reads no prompt"));
    QCOMPARE(model()->headerData(0, Qt::Vertical).toString(), "-a <b>fox");
    auto* table = user_->find<CompareTable>("Compared pictures");
    const auto* player = page()->findChild<ClipPlayer*>();
    EVENTUALLY(player->frame() > 1);
    QTest::keyClick(table, Qt::Key_Space);
    QVERIFY(!player->clock().isActive());
    QCOMPARE(greyAt(table->viewport(), table->pictureRect(model()->index(0, 1)).topLeft() + QPoint(2, 2)),
             qGray(fileOf(0, 1, "000.clip.png").pixel(0, 32 * player->frame())));
  }

 private:
  ComparePage* page() { return user_->window().findChild<ComparePage*>(); }
  CompareModel* model() { return page()->findChild<CompareModel*>(); }
  void waitForGrid(int rows, int columns) {
    EVENTUALLY(!model()->isBusy() && model()->rowCount() == rows && model()->columnCount() == columns);
    EVENTUALLY(model()->match(model()->index(0, 0), Qt::DisplayRole, "Reading").isEmpty() &&
               model()->pictures(rows - 1, columns - 1) && model()->pictures(0, columns - 1));
  }
  void compareTwo() {
    page()->compare({{toQt(checkpoint_at(run_->run, 4).path()), "Early"}, {toQt(run_->run.path()), "Late"}});
    waitForGrid(2, 2);
  }
  QImage fileOf(int row, int column, const std::string& name) {
    return QImage(toQt(fs::path(model()->grid().cells[row][column].folder) / name));
  }
  static int greyAt(QWidget* widget, QPoint place) { return qGray(widget->grab().toImage().pixel(place)); }
  static QList<int> greysOf(const QImage& picture, int y) {
    QList<int> greys;
    for (int x = 0; x < picture.width(); ++x) greys << qGray(picture.pixel(x, y));
    return greys;
  }
  /// A row of a picture of 28 by 28, as it is on the screen.
  static QList<int> rowOn(PairCanvas* canvas, int side, int y) {
    QCoreApplication::processEvents();
    return greysOf(canvas->grab().toImage().copy(canvas->pictureRect(side)).scaled(28, 28), y);
  }

  std::optional<test::SmallRun> run_;
  std::optional<test::Driver> user_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::CompareTest)
#include "compare_test.moc"
