#include "ui/data/data_page.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QTableView>

#include "tests/data_page/mixed_folder.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/data/sample_browser.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"

namespace calotype::ui {

/// The data page, on real folders and runs.
class DataPageTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    small_.emplace();
    test::write_mixed_folder(*small_);
  }
  void cleanup() {
    user_.reset();
    finishCommands();
    finishBackgroundWork();
  }

  void showsFiltersAndExplainsAConfigsSamples() {
    openPage();
    QVERIFY(user_->shows("No dataset yet"));
    auto testers = std::make_unique<QObject>();
    for (QAbstractItemView* view : page()->findChildren<QAbstractItemView*>()) {
      if (!view->accessibleName().isEmpty()) new QAbstractItemModelTester(view->model(), testers.get());
    }
    user_->click("Data of a config…");
    user_->chooseFile(toQt(small_->config));
    EVENTUALLY(names().size() == 8 && names().back() == "dogs/5.png");
    QCOMPARE(user_->unnamedControl(), QString());
    QVERIFY(page()->minimumSizeHint().width() <= 1030 && page()->minimumSizeHint().height() <= 690);

    user_->press("Ctrl+F");
    QTest::keyClicks(QApplication::focusWidget(), "ein");
    EVENTUALLY(names() == QStringList{"cats/wide.png"} && wholePicture().size() == QSize(100, 40));
    QVERIFY(user_->shows("masked where hatched") && user_->shows("% cropped"));
    const QImage tile = grid()->samples().tileAt(0)->picture;
    QVERIFY(tile.width() > tile.height());
    const QImage file(toQt(small_->workspace / "pictures/cats/wide.png"));
    const auto change = [&](const QImage& shown, int quarter) {
      const QRgb seen = shown.pixel(shown.width() * quarter / 4, shown.height() / 2);
      const QRgb own = file.pixel(25 * quarter, 20);
      return qAbs(qRed(seen) - qRed(own)) + qAbs(qGreen(seen) - qGreen(own)) + qAbs(qBlue(seen) - qBlue(own));
    };
    for (const QImage& shown : {tile, wholePicture()})
      QVERIFY(change(shown, 1) > 30 && change(shown, 3) < 30);

    user_->typeIn("Search the samples", "zebra");
    EVENTUALLY(user_->shows("No sample matches"));
    user_->typeIn("Search the samples", "s/");
    auto* buckets = user_->find<BucketHistogram>("Buckets");
    QTest::mouseClick(buckets->viewport(), Qt::LeftButton, {},
                      buckets->visualItemRect(buckets->item(1)).center());
    EVENTUALLY(names() == QStringList{"cats/tall.png"});
    QTest::keyClick(buckets, Qt::Key_Right);
    user_->choose("Samples shown", "Without a caption");
    EVENTUALLY(names() == QStringList({"dogs/3.png", "dogs/4.png", "dogs/5.png"}));

    user_->chooseTab("Parts of the dataset", 1);
    const QAbstractItemModel* skipped = user_->find<QTableView>("Skipped files")->model();
    QCOMPARE(skipped->index(0, 0).data(), "dogs/empty.png");
    QVERIFY(skipped->index(0, 1).data().toString().contains("empty"));

    const QVariantMap state = page()->state();
    testers.reset();  // a QListWidget's model cannot be asked while it is destroyed
    openPage();
    page()->restore(state);
    EVENTUALLY(names() == QStringList({"dogs/3.png", "dogs/4.png", "dogs/5.png"}));
  }

  void writesACaptionOnlyWhenAskedAndLosesNoEdit() {
    const fs::path tall = small_->workspace / "pictures/cats/tall.txt";
    openPage();
    page()->showConfig(small_->config);
    append("A tall cat", ", grey");
    user_->press("Alt+Down");
    append("Ein Kätzchen", "!");
    user_->press("Alt+Up");
    EVENTUALLY(caption() == "A tall cat, grey");
    QVERIFY(read_file(tall) == "A tall cat\n" && page()->hasUnsavedWork());
    user_->press("Ctrl+S");
    EVENTUALLY(grid()->samples().tileAt(0) &&
               grid()->samples().tileAt(0)->facts.caption == "A tall cat, grey");
    QVERIFY(read_file(tall) == "A tall cat, grey\n" && user_->shows("Not saved yet: wide.png"));

    append("A tall cat, grey", "ish");
    write_file(tall, "Theirs\n");
    user_->press("Ctrl+S");
    EVENTUALLY(user_->shows("changed on disk"));
    QVERIFY(read_file(tall) == "Theirs\n" && caption() == "A tall cat, greyish");
    user_->click("Revert");
    EVENTUALLY(caption() == "Theirs");

    const fs::path other =
        small_->workspace.write("other.yaml", "model: {family: nit}\ndata: {path: gone}\n");
    page()->showConfig(other);
    user_->answer("Cancel");
    QVERIFY(page()->hasUnsavedWork());
    page()->showConfig(other);
    user_->answer("Save");
    EVENTUALLY(user_->shows("The dataset cannot be shown") && user_->shows("data.path"));
    QVERIFY(read_file(small_->workspace / "pictures/cats/wide.txt") == "Ein Kätzchen!");
  }

  void closingOffersToSaveACaption() {
    openPage();
    page()->showConfig(small_->config);
    append("A tall cat", ", grey");
    QVERIFY(!user_->window().close());
    user_->answer("Save");
    EVENTUALLY(!user_->window().isVisible());
    QVERIFY(read_file(small_->workspace / "pictures/cats/tall.txt") == "A tall cat, grey\n");
    QVERIFY(!page()->hasUnsavedWork());
  }

  void ranksARunsClipsAndPlaysThem() {
    test::write_clip_folder(*small_);
    QCOMPARE(small_->train({"train.steps=30"}).status, 0);
    openPage();  // on the newest run
    EVENTUALLY(names() == QStringList({"bars.mp4", "bars.mp4"}) && user_->find<QSlider>("Clip frame"));
    EVENTUALLY(qAbs(qGray(wholePicture().pixel(0, 0)) - 80) < 8);  // the first window's last frame
    QVERIFY(user_->shows("part 1 of 2") && user_->shows("33% cropped"));

    const auto descends = [&](std::optional<double> SampleFacts::* score) {
      if (names().size() != 2) return false;
      const auto first = grid()->samples().tileAt(0)->facts.*score;
      return first && first > grid()->samples().tileAt(1)->facts.*score;
    };
    user_->choose("Order of samples", "Highest loss");
    EVENTUALLY(descends(&SampleFacts::loss));
    user_->click("Check captions");
    EVENTUALLY(user_->shows("helped at step 30") && descends(&SampleFacts::mismatch));

    // A ranking that comes while a caption is edited leaves its sample chosen.
    auto* browser = page()->findChild<SampleBrowser*>();
    grid()->setCurrentIndex(grid()->samples().index(1));
    browser->editor().beginEditing();
    QSignalSpy lists(grid()->model(), &QAbstractItemModel::modelReset);
    browser->sortByMismatch();
    EVENTUALLY(!lists.isEmpty());
    QCOMPARE(grid()->currentIndex().row(), 1);

    QCOMPARE(small_->train({"train.steps=31"}).status, 0);
    user_->choose("Order of samples", "Highest loss");
    EVENTUALLY(user_->shows("up to step 30"));
    user_->click("Update the ranking");
    EVENTUALLY(user_->shows("up to step 31"));

    fs::remove_all(small_->workspace / "clips");
    user_->press("F5");
    EVENTUALLY(user_->shows("There are no pictures"));
    QCOMPARE(user_->find<QTableView>("Samples of the highest loss")->model()->index(0, 0).data(), "bars.mp4");
  }

 private:
  void openPage() {
    user_.emplace();
    user_->press("Ctrl+D");
    EVENTUALLY(page()->isVisible());
  }
  DataPage* page() { return user_->window().findChild<DataPage*>(); }
  SampleGrid* grid() { return page()->findChild<SampleGrid*>(); }
  QImage wholePicture() { return page()->findChild<CropView*>()->picture(); }
  QString caption() { return page()->findChild<QPlainTextEdit*>()->toPlainText(); }
  /// None until all have their tiles.
  QStringList names() {
    QStringList shown;
    for (int row = 0; row < grid()->samples().rowCount(); ++row) {
      const SampleTile* tile = grid()->samples().tileAt(row);
      if (tile == nullptr) return {};
      shown << tile->facts.name;
    }
    return shown;
  }
  void append(const QString& before, const QString& typed) {
    EVENTUALLY(caption() == before);
    QTest::keyClicks(user_->find<QPlainTextEdit>("Caption"), typed);
  }

  std::optional<test::SmallRun> small_;
  std::optional<test::Driver> user_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::DataPageTest)
#include "data_page_test.moc"
