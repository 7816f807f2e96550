// The checkpoint browser, on real runs.
#include <QAbstractItemModelTester>
#include <QAbstractProxyModel>
#include <QHeaderView>
#include <QProgressBar>
#include <QSettings>
#include <QSignalSpy>

#include "core/base/paths.h"
#include "core/formats/safetensors.h"
#include "tests/checkpoints/written_checkpoint.h"
#include "tests/support/small_run.h"
#include "tests/support/ssh_server.h"
#include "tests/ui/driver.h"
#include "tests/ui/needs.h"
#include "tests/ui/written_run.h"
#include "ui/checkpoints/checkpoint_note.h"
#include "ui/checkpoints/checkpoint_table.h"
#include "ui/checkpoints/checkpoints_page.h"
#include "ui/checkpoints/tensor_histogram.h"
#include "ui/models/commands.h"

namespace calotype::ui {

using Column = CheckpointModel::Column;

/// A window on the page. What the page asks of other pages is recorded, and does not leave it.
class BrowserUser : public test::Driver {
 public:
  BrowserUser() {
    QObject::disconnect(page, nullptr, &window(), nullptr);
    QObject::connect(page, &CheckpointsPage::compareAsked,
                     [this](const ModelChoices& models) { asked = models; });
    QObject::connect(page, &CheckpointsPage::playAsked,
                     [this](const ModelChoice& model) { asked = {model}; });
    QObject::connect(page, &CheckpointsPage::runChosen, [this](const fs::path& run) { opened = run; });
    QObject::connect(page, &CheckpointsPage::draftAsked, [this](const QString& yaml) { draft = yaml; });
    press("Ctrl+6");
  }

  /// "12 8 4"
  QString steps() const {
    QStringList texts;
    for (int row = 0; row < model->rowCount(); ++row) texts << cell(row, Column::Step).data().toString();
    return texts.join(' ');
  }
  QModelIndex cell(int row, int column) const { return model->index(row, column); }
  const CheckpointRecord& record(int row) const { return *model->rowAt(row).record; }
  void clickCell(int row, int column = Column::Run, Qt::KeyboardModifiers keys = {}) {
    QTest::mouseClick(table->viewport(), Qt::LeftButton, keys, table->visualRect(cell(row, column)).center());
  }
  void clickHeader(int column) const {
    const QHeaderView* header = table->horizontalHeader();
    QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                      {header->sectionViewportPosition(column) + 20, 8});
  }
  void key(const QString& keys) {
    table->setFocus();
    press(keys);
  }

  CheckpointsPage* page = window().findChild<CheckpointsPage*>();
  CheckpointTable* table = page->findChild<CheckpointTable*>();
  CheckpointModel* model = page->findChild<CheckpointModel*>();
  QAbstractItemModelTester tester{model};
  ModelChoices asked;
  fs::path opened;
  QString draft;
};

class CheckpointsTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    small_.emplace();
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQt(small_->workspace / ".config"));
    QSettings().clear();
  }
  void cleanup() {
    finishCommands();
    finishBackgroundWork();
    server_.reset();
    for (const RunStatus& run : list_runs()) {
      if (!run.remote && is_alive(run.state)) test::run_calotype({"stop", run.path, "--force"});
    }
  }

  void theBestIsFoundKeptAndExported() {
    BrowserUser user;
    EVENTUALLY(user.shows("No checkpoints yet"));
    const RunFolder& run = small_->run;
    QCOMPARE(small_->train({"preview.every=6", "validation.every=4", "data.validation_fraction=0.1"}).status,
             0);
    EVENTUALLY(user.steps() == "12 8 4" && user.record(0).preview_step == 12);
    user.clickCell(1);
    const auto* preview = user.page->findChild<PictureGrid*>();
    const QImage drawn(toQt(preview_folder(run, 6) / "000.png"));
    EVENTUALLY(preview->pictures().value(0) == drawn && user.shows("Drawn earlier, at step 6"));
    EVENTUALLY(user.table->thumbnails().keptCount() >= 3);
    QCOMPARE(user.unnamedControl(), "");

    user.clickHeader(Column::Validation);
    QVERIFY(user.cell(0, Column::Validation).data(CheckpointModel::BestRole).toBool());
    QVERIFY(user.record(0).validation_loss < user.record(1).validation_loss &&
            user.record(1).validation_loss < user.record(2).validation_loss);
    user.choose("Sort by", "By step");
    user.key("V");
    QCOMPARE(user.steps(), "4 8 12");
    QCOMPARE(user.table->leadingRow()->record->step, 8);

    // A note goes to its own checkpoint, also when another is chosen before it is saved.
    user.key("N");
    QTest::keyClicks(user.find<CheckpointNote>("Note"), "--sharp <b>pecks</b>");
    user.clickCell(0, Column::Pin);
    EVENTUALLY(user.record(1).note == "--sharp <b>pecks</b>" && user.record(0).is_pinned);
    QVERIFY(user.record(0).note.empty() && is_pinned(checkpoint_at(run, 4)));
    user.typeIn("Search checkpoints", "SHARP predictor");
    QCOMPARE(user.steps(), "8");
    user.typeIn("Search checkpoints", "nothing");
    QVERIFY(user.shows("No checkpoint matches"));
    user.find<QLineEdit>("Search checkpoints")->clear();

    user.clickCell(2);
    user.clickCell(1, Column::Run, Qt::ControlModifier);
    user.key("C");
    QVERIFY(user.asked == (ModelChoices{{toQt(checkpoint_at(run, 8).path()), "small, step 8"},
                                        {toQt(checkpoint_at(run, 12).path()), "small, step 12"}}));
    user.click("Evaluate…");
    user.typeIn("Samples to draw", "100000");
    user.typeIn("Sampler steps", "2");
    user.typeIn("Feature model", toQt(test::source_path("tests/reference/nit/dinov2")));
    user.typeIn("Feature size", "28");
    QCOMPARE(user.unnamedControl(), "");
    user.click("Start evaluating");
    EVENTUALLY(user.shows("then 1 more") && user.find<QProgressBar>("Progress of the work")->maximum() > 0);
    QVERIFY(!user.page->hasUnsavedWork());
    user.clickCell(1);
    user.click("Export…");
    EVENTUALLY(user.find<QComboBox>("Format"));
    user.click("Export");
    EVENTUALLY(user.shows("then 2 more"));
    QVERIFY(!user.window().close());
    EVENTUALLY(user.shows("An export has not started yet"));
    user.answer("Cancel");
    user.clickCell(2);
    user.clickCell(1, Column::Run, Qt::ControlModifier);
    user.click("Cancel the work");
    QVERIFY(!user.page->hasUnsavedWork());
    EVENTUALLY(QCoreApplication::instance()->findChildren<QProcess*>().isEmpty());
    QVERIFY(user.record(1).scores.empty() && !user.find<Banner>("Checkpoint failure"));
    user.key("E");
    user.typeIn("Samples to draw", "4");
    user.click("Start evaluating");
    EVENTUALLY(user.record(1).has_best_score || user.record(2).has_best_score);
    const CheckpointScore score = user.record(1).scores.at(0);
    QCOMPARE(score.frechet_distance, read_json_file(score.report)["frechet_distance"].get<double>());
    QCOMPARE(score.count, 4);
    QCOMPARE(score.sampler_steps, 2);
    EVENTUALLY(user.shows("Fréchet " + formatNumber(score.frechet_distance)));

    user.clickCell(1);
    user.click("Export…");
    EVENTUALLY(user.find<QComboBox>("Format"));
    QCOMPARE(user.find<QComboBox>("Format")->findText("comfyui"), -1);
    user.click("Browse for: Export to");
    user.chooseFile(toQt(small_->workspace / "-the best"));
    QCOMPARE(user.unnamedControl(), "");
    user.click("Export");
    EVENTUALLY(user.shows("Exported small, step 8 to " + toQt(small_->workspace / "-the best")));
    QVERIFY(!fs::is_empty(small_->workspace / "-the best"));

    user.key("T");
    EVENTUALLY(user.shows("All are finite"));
    QAbstractItemModel* tensors = user.find<QTableView>("Tensor list")->model();
    const QAbstractItemModelTester tester(qobject_cast<QAbstractProxyModel*>(tensors)->sourceModel());
    user.choose("Role", "predictor_ema");
    const StoredTensors stored =
        read_safetensors(checkpoint_at(run, 8).weights_file("predictor_ema")).tensors;
    EVENTUALLY(tensors->rowCount() == std::ssize(stored) && user.shows("All are finite"));
    const auto& [name, tensor] = *stored.rbegin();
    user.typeIn("Find a tensor", toQt(name).toUpper());
    QCOMPARE(tensors->rowCount(), 1);
    QCOMPARE(tensors->index(0, 1).data().toString(), toQt(format_shape(tensor.shape)));
    QVERIFY(user.find<TensorHistogram>("Histogram")->counts() == measure_tensor(tensor).histogram);
    QCOMPARE(user.unnamedControl(), "");
    user.click("Close");

    user.key("F");
    EVENTUALLY(user.draft.contains(toQt(checkpoint_at(run, 8).path())));
    user.key("R");
    user.typeIn("Train until step", "10");
    user.click("Resume as a new run");
    EVENTUALLY(!user.opened.empty() && read_status(RunFolder(user.opened)).state == RunState::Finished);
    QVERIFY(steps_in(RunFolder(user.opened).checkpoints()) == (std::vector<int64_t>{8, 10}));
    EVENTUALLY(user.model->rowCount() == 5);
    user.choose("Sort by", "By run");
    QCOMPARE(user.steps(), "12 8 4 10 8");
    user.clickHeader(Column::Step);
    user.page->showRun(run.path());
    QCOMPARE(user.steps(), "4 8 12");
    user.clickCell(2);
    user.key("R");
    user.typeIn("Train until step", "13");
    user.click("Resume the run");
    EVENTUALLY(user.opened == run.path() && user.steps() == "4 8 12 13" &&
               user.model->rowAt(0).run->status.state == RunState::Finished);

    user.key("Ctrl+A");
    user.key("Del");
    user.answer("Cancel");
    user.key("Del");
    EVENTUALLY(user.shows("Delete 3 checkpoints?") && user.shows("A pinned checkpoint stays"));
    user.answer("Delete");
    EVENTUALLY(user.steps() == "4");
    QVERIFY(steps_in(run.checkpoints()) == std::vector<int64_t>{4});
  }

  void aLongListKeepsItsPlaceAndItsState() {
    test::WrittenRun clips("clips");
    clips.setState(RunState::Running);
    clips.addClipPreview(1);
    for (int step = 1; step <= 60; ++step) test::write_empty_checkpoint(clips.folder(), step);
    QVariantMap state;
    {
      BrowserUser user;
      EVENTUALLY(user.model->rowCount() == 60 && user.table->leadingRow());
      const auto* preview = user.page->findChild<PictureGrid*>();
      EVENTUALLY(preview->pictures().size() == 4 &&
                 qGray(preview->pictures()[1].pixel(0, 0)) == 1 + 10 + 3);  // it plays
      user.key("Del");
      QVERIFY(user.shows("has not ended stays") && QApplication::activeModalWidget() == nullptr);

      for (const char* keys : {"End", "Up", "Right"}) user.key(keys);
      QCOMPARE(user.table->leadingRow()->record->step, 2);
      user.table->scrollTo(user.cell(30, Column::Run), QAbstractItemView::PositionAtTop);
      user.clickCell(31);
      user.clickCell(33, Column::Run, Qt::ShiftModifier);
      test::write_empty_checkpoint(clips.folder(), 61);
      remove_unless_pinned(checkpoint_at(clips.folder(), 28));
      EVENTUALLY(user.record(0).step == 61 && user.model->rowCount() == 60);
      const CheckpointRows chosen = user.table->chosenRows();
      QVERIFY(chosen.size() == 2 && chosen[0].record->step == 29 && chosen[1].record->step == 27);
      QCOMPARE(user.record(user.table->rowAt(0)).step, 30);

      user.choose("Checkpoints of", "clips");
      user.choose("Sort by", "By step");
      user.key("V");
      user.typeIn("Search checkpoints", "7");
      state = user.page->state();
    }
    BrowserUser user;
    user.page->restore(state);
    EVENTUALLY(user.steps() == "7 17 27 37 47 57" && user.table->leadingRow());
    QCOMPARE(user.table->leadingRow()->record->step, 27);
    EVENTUALLY(user.find<QComboBox>("Checkpoints of")->currentText() == "clips");
    user.key("Return");
    EVENTUALLY(user.shows("The tensors cannot be read"));
  }

  void aLoraIsOfferedItsOwnFormats() {
    const test::WrittenRun fox("fox");
    const CheckpointFolder checkpoint = test::write_empty_checkpoint(fox.folder(), 5);
    write_file(checkpoint.model_file(), R"({"family": "nit", "lora": {"rank": 2}})");
    BrowserUser user;
    EVENTUALLY(user.table->leadingRow());
    user.key("X");
    user.choose("Format", "comfyui");
    QVERIFY(user.find<QLineEdit>("Export to")->text().endsWith("-step-5.safetensors"));
    user.choose("Format", "folder");
    QVERIFY(user.find<QLineEdit>("Export to")->text().endsWith("-step-5") && user.shows("merged"));
    user.typeIn("Export to", toQt(small_->workspace / "out"));
    user.click("Export");
    EVENTUALLY(user.shows("step 5 failed") && user.shows("is damaged"));
  }

  void theStartOfAnUnsavedRunGoesOnlyAfterASecondQuestion() {
    QCOMPARE(small_->train({"train.steps=4"}).status, 0);
    const RunFolder first = std::exchange(small_->run, RunFolder(small_->workspace / "second"));
    std::vector<std::string> command =
        small_->train_command({"train.name=heir", "train.steps=100000", "checkpoint.every=0",
                               "model.path=" + first.path().string()});
    command.emplace_back("--detach");
    QCOMPARE(test::Process(command).wait().status, 0);
    QVERIFY(small_->reaches_step(1) && small_->control("pause").status == 0);
    BrowserUser user;
    EVENTUALLY(user.steps() == "4" && user.table->leadingRow());
    for (const char* answer : {"Cancel", "Delete all the same"}) {
      QVERIFY(checkpoint_at(first, 4).is_checkpoint());
      user.key("Del");
      user.answer("Delete");
      EVENTUALLY(user.shows("small, step 4 is the start, base, teacher or encoder of 'heir'"));
      user.answer(answer);
    }
    EVENTUALLY(user.shows("Deleted small, step 4") && steps_in(first.checkpoints()).empty());
  }

  void namesakesAreToldApartAndClosingSavesANote() {
    const test::WrittenRun first("twin");
    const test::WrittenRun second("twin");
    for (const auto* run : {&first, &second}) test::write_empty_checkpoint(run->folder(), 5);
    BrowserUser user;
    EVENTUALLY(user.model->rowCount() == 2 && user.table->leadingRow());
    QVERIFY(user.cell(0, Column::Run).data() != user.cell(1, Column::Run).data());
    QVERIFY(user.model->rowAt(0).choice().title != user.model->rowAt(1).choice().title);

    const RunFolder run(user.table->leadingRow()->run->status.path);
    user.key("N");
    QTest::keyClicks(user.find<CheckpointNote>("Note"), "at closing");
    user.window().close();
    EVENTUALLY(!user.window().isVisible());
    QVERIFY(list_checkpoints(run).at(0).note == "at closing");
  }

  void thumbnailsAreBounded() {
    QVERIFY(QImage(400, 200, QImage::Format_Grayscale8).save(toQt(small_->workspace / "wide.png")));
    CheckpointThumbnails thumbnails;
    QSignalSpy loads(&thumbnails, &CheckpointThumbnails::loaded);
    const auto find = [&](int version) {
      return thumbnails.find(toQt(small_->workspace / "wide.png"), QString::number(version));
    };
    for (int version = 0; version <= CheckpointThumbnails::kMostKept; ++version) {
      QVERIFY(find(version).isNull());
      QVERIFY(loads.wait(180'000));
      QCOMPARE(find(version).size(), QSize(96, 48));
    }
    QCOMPARE(thumbnails.keptCount(), CheckpointThumbnails::kMostKept);
  }

  void aRunOnAnotherMachine() {
    QSKIP_WITHOUT(test::SshServer::obstacle());
    server_.emplace(small_->workspace / "server");
    save_host(server_->host("lab"));
    const RunFolder& mirror = small_->run;
    QCOMPARE(test::run_calotype({"train", small_->config, "--run", mirror.path(), "--host", "lab"}).status,
             0);
    const RunFolder original = test::SshServer::original_of(mirror);
    BrowserUser user;
    EVENTUALLY(user.steps() == "12 8 4" && user.model->rowAt(0).run->status.state == RunState::Finished);
    user.clickCell(1);
    QVERIFY(user.shows("Only on lab"));
    user.key("P");
    EVENTUALLY(user.record(1).is_pinned && is_pinned(checkpoint_at(original, 8)));
    user.key("G");
    EVENTUALLY(user.asked.size() == 1 && user.cell(1, Column::Where).data() == "Fetched");
    QVERIFY(!CheckpointFolder(toPath(user.asked[0].model)).find_damage());

    user.clickCell(0);
    user.key("F");
    user.answer("On lab");
    EVENTUALLY(user.draft.contains(toQt(checkpoint_at(original, 12).path())));
    user.click("Fetch");
    EVENTUALLY(user.record(0).is_here);
    user.key("Del");
    user.answer("Delete only the copy here");
    EVENTUALLY(!user.record(0).is_here);
    user.clickCell(2);
    user.key("Del");
    user.answer("Delete");
    EVENTUALLY(user.steps() == "12 8" && !fs::exists(checkpoint_at(original, 4).path()));

    // A note that cannot reach its host is kept until it can.
    server_->cut();
    user.clickCell(0);
    user.key("N");
    auto* note = user.find<CheckpointNote>("Note");
    QTest::keyClicks(note, "the last");
    QTest::keyClick(note, Qt::Key_Return);
    EVENTUALLY(user.shows("The note was not saved") && user.shows("lab is out of reach"));
    user.clickCell(1);
    user.clickCell(0);
    QVERIFY(note->toPlainText() == "the last" && user.page->hasUnsavedWork() && user.steps() == "12 8");
    server_->start();
    QTest::keyClick(note, Qt::Key_Return);
    EVENTUALLY(user.record(0).note == "the last" && !user.page->hasUnsavedWork());

    set_pinned(checkpoint_at(original, 8), false);
    user.key("F5");
    EVENTUALLY(!user.record(1).is_pinned);
    user.clickCell(1);
    user.key("R");
    user.click("Resume as a new run");
    EVENTUALLY(!user.opened.empty() && read_status(RunFolder(user.opened)).state == RunState::Finished);
    QCOMPARE(read_file(checkpoint_at(test::SshServer::original_of(RunFolder(user.opened)), 12)
                           .weights_file("predictor")),
             read_file(checkpoint_at(original, 12).weights_file("predictor")));
  }

 private:
  std::optional<test::SmallRun> small_;
  std::optional<test::SshServer> server_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::CheckpointsTest)
#include "checkpoints_test.moc"
