#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QSettings>

#include <csignal>

#include "core/base/paths.h"
#include "core/run/checkpoint_index.h"
#include "tests/support/small_run.h"
#include "tests/support/ssh_server.h"
#include "tests/ui/driver.h"
#include "tests/ui/needs.h"
#include "tests/ui/written_run.h"
#include "ui/models/commands.h"
#include "ui/playground/playground_page.h"
#include "ui/widgets/previews_dialog.h"

namespace calotype::ui {

const std::string kGarmentNames =
    "data.class_names=T-shirt,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Boot";

/// The playground and the editing of previews, against real runs and workers.
class PlaygroundTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    small_.emplace();
    ::setenv("HF_HUB_OFFLINE", "1", 1);
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQt(small_->workspace / ".config"));
    user_.emplace();
    page().restore({{"values", QStringList{"device=cpu", "threads=1"}}});
  }
  void cleanup() {
    user_.reset();
    finishCommands();
    finishBackgroundWork();
    server_.reset();
  }

  void aClassIsDrawnScrubbedSavedAndBroughtBack() {
    QCOMPARE(small_->train({kGarmentNames, "train.name=Small", "optimizer.learning_rate=0.01"}).status, 0);
    user_->press("Ctrl+8");
    const QAbstractItemModelTester tester(&drawings());
    EVENTUALLY(user_->shows("Choose a model"));
    user_->choose("Model", "Small");
    EVENTUALLY(user_->shows("Small, step 12 is loaded"));
    QVERIFY(!user_->find<QPlainTextEdit>("Prompt") && !user_->find<QLineEdit>("Frames"));
    user_->choose("Class", "Sneaker");
    user_->typeIn("Seed", "7");
    user_->typeIn("Steps", "4");
    user_->click("More settings");
    user_->choose("Solver", "heun");
    EVENTUALLY(user_->find<QComboBox>("Device")->parentWidget()->width() > 100);
    user_->press("Ctrl+Return");
    EVENTUALLY(showsFinished(1));
    const QImage sneaker = shown();
    const qint64 worker = page().session().worker().processId();
    QCOMPARE(user_->unnamedControl(), "");
    QVERIFY(page().minimumSizeHint().width() <= 1000 && page().minimumSizeHint().height() <= 640);

    auto* slider = user_->find<QSlider>("Denoising step");
    EVENTUALLY(slider->maximum() == 4 && !drawings().at(0).steps.at(3).state.isEmpty());
    QTest::keyClick(slider, Qt::Key_Home);
    EVENTUALLY(shown() == QImage(drawings().at(0).steps.at(0).estimate) && user_->shows("Step 0 of 4"));
    user_->chooseTab("Steps show", 0);
    EVENTUALLY(shown() == QImage(drawings().at(0).steps.at(0).state));

    user_->press("Ctrl+S");
    user_->chooseFile(toQt(small_->workspace / "kept.png"));
    EVENTUALLY(user_->shows("Saved kept.png"));
    QCOMPARE(QImage(toQt(small_->workspace / "kept.png")), sneaker);
    QCOMPARE(QImage(toQt(runCopiedCommand() / "picture.png")), sneaker);

    user_->choose("Class", "Bag");
    user_->typeIn("Seed", "8");
    user_->click("Draw");
    EVENTUALLY(showsFinished(2));
    QVERIFY(shown() != sneaker);
    QCOMPARE(page().session().worker().processId(), worker);

    user_->choose("Checkpoint", "Step 8");
    EVENTUALLY(user_->shows("Small, step 8 is loaded"));
    QTest::keyClick(user_->find<QListView>("History"), Qt::Key_Right);
    EVENTUALLY(shown() == sneaker &&
               user_->find<QComboBox>("Checkpoint")->currentText().startsWith("Step 12"));
    QCOMPARE(user_->find<QLineEdit>("Seed")->text(), "7");
    QCOMPARE(user_->find<QComboBox>("Class")->currentText(), "Sneaker");
    user_->click("Draw");
    EVENTUALLY(showsFinished(3));
    QCOMPARE(shown(), sneaker);

    const QVariantMap state = page().state();
    RunListModel runs;
    PlaygroundPage again(&runs);
    again.restore(state);
    QCOMPARE(again.state(), state);
    QVERIFY(!again.session().hasWorker());
  }

  void aPromptIsCancelledRefusedAndDrawnAfterACrash() {
    user_->press("Ctrl+8");
    const QAbstractItemModelTester tester(&drawings());
    chooseTyped(toQt(small_->workspace / "absent"));
    EVENTUALLY(user_->shows("Could not load absent"));
    chooseTyped(toQt(test::source_path("tests/reference/flux2/model")));
    user_->typeIn("Prompt", "-a <b>fox</b>, 'red'");
    user_->typeIn("Width", "256");
    user_->typeIn("Height", "256");
    user_->typeIn("Steps", "1000");
    QTest::keyClick(user_->find<QPlainTextEdit>("Prompt"), Qt::Key_Return);
    EVENTUALLY(!shown().isNull());
    QVERIFY(!drawings().at(0).isFinished());
    const qint64 worker = page().session().worker().processId();
    user_->press("Esc");
    EVENTUALLY(drawings().rowCount() == 0 && user_->shows("Nothing is drawn yet"));

    user_->typeIn("Steps", "many");
    user_->click("Draw");
    EVENTUALLY(user_->shows("Steps must be"));
    QCOMPARE(page().session().worker().processId(), worker);
    user_->typeIn("Steps", "2");
    user_->typeIn("Width", "64");
    user_->typeIn("Height", "64");
    user_->typeIn("Picture to edit or refer to",
                  toQt(test::source_path("tests/reference/flux2/data/train_0.png")));
    ::kill(static_cast<pid_t>(worker), SIGKILL);
    EVENTUALLY(user_->shows("The worker was killed") && user_->shows("No model is loaded"));
    user_->click("Draw");
    EVENTUALLY(showsFinished(1));
    QVERIFY(!user_->find<Banner>("Playground problem"));
    QCOMPARE(QImage(toQt(runCopiedCommand() / "picture.png")), shown());

    const auto second = static_cast<pid_t>(page().session().worker().processId());
    const fs::path file = toPath(drawings().at(0).files[0]);
    user_->click("Unload the model");
    EVENTUALLY(::kill(second, 0) != 0 && user_->shows("No model is loaded"));
    QVERIFY(fs::exists(file));
    user_.reset();
    EVENTUALLY(!fs::exists(file));
  }

  void aClipPlays() {
    user_->press("Ctrl+8");
    page().choose({toQt(test::source_path("tests/reference/wan/model")), "Wan"});
    user_->typeIn("Prompt", "a fox");
    for (const char* side : {"Width", "Height"}) user_->typeIn(side, "32");
    user_->typeIn("Frames", "6");
    user_->typeIn("Steps", "2");
    user_->click("Draw");
    EVENTUALLY(drawings().rowCount() == 1 && drawings().at(0).files.size() == 5 &&
               user_->shows("Frames becomes 5"));
    for (const int frame : {4, 1}) EVENTUALLY(shown() == QImage(drawings().at(0).files[frame]));
    QTest::keyClick(user_->find<QSlider>("Clip frame"), Qt::Key_End);
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_Home);
    EVENTUALLY(shown() == QImage(drawings().at(0).steps.at(0).estimate).copy(0, 4 * 32, 32, 32));
    user_->click("Save…");
    user_->chooseFile(toQt(small_->workspace / "kept.mp4"));
    EVENTUALLY(user_->shows("Saved kept.mp4"));
    QCOMPARE(read_file(small_->workspace / "kept.mp4"), read_file(runCopiedCommand() / "clip.mp4"));
  }

  void aRemoteRunIsEditedAndItsCheckpointFetched() {
    QSKIP_WITHOUT(test::SshServer::obstacle());
    server_.emplace(small_->workspace / "server");
    save_host(server_->host("lab"));
    std::vector<std::string> command =
        small_->train_command({kGarmentNames, "train.name=Far", "train.steps=100000", "checkpoint.every=0",
                               "checkpoint.at_start=true"});
    command.insert(command.end(), {"--host", "lab"});
    QCOMPARE(test::Process(command).wait().status, 0);
    user_->chooseRun(0);
    EVENTUALLY(user_->status().step > 0);
    user_->click("Pause");
    EVENTUALLY(user_->status().state == RunState::Paused);
    user_->click("Preview now");
    const auto& preview = user_->monitor().previews().shown();
    EVENTUALLY(preview && preview->index.samples[0].caption != "Bag");

    user_->click("Edit the previews…");
    const auto lines = [&] { return user_->find<QPlainTextEdit>("What the previews show"); };
    EVENTUALLY(lines() && lines()->toPlainText().endsWith("\nSandal"));
    QCOMPARE(user_->unnamedControl(), "");
    user_->typeIn("What the previews show", "Bog");
    user_->click("Change and draw");
    EVENTUALLY(user_->shows("Did you mean 'Bag'?"));
    user_->typeIn("What the previews show", "Bag");
    user_->click("Change and draw");
    EVENTUALLY(!lines() && preview && preview->index.samples[0].caption == "Bag");
    QVERIFY(read_file(small_->run.config_file()).find("labels: [8]") != std::string::npos);

    user_->click("Stop");
    EVENTUALLY(user_->status().state == RunState::Stopped);
    EVENTUALLY(user_->window().findChild<RunListModel*>()->statusAt(0).state == RunState::Stopped);
    emit user_->window().findChild<MonitorPage*>()->playAsked();  // the page has not been shown yet
    EVENTUALLY(user_->shows("Far, step " + formatCount(user_->status().step) + " is loaded"));
    QVERIFY(checkpoint_at(small_->run, user_->status().step).is_checkpoint());
    user_->choose("Checkpoint", "Step 0 · on lab");
    EVENTUALLY(user_->shows("Far, step 0 is loaded"));
  }

  void aCancelledOrDisposableCommandEndsUnheard() {
    const QStringList endless = {"sample",    toQt(test::source_path("tests/reference/flux2/model")),
                                 "--prompt",  "a",
                                 "--steps",   "1000",
                                 "--threads", "1",
                                 "--out",     toQt(small_->workspace / "out")};
    int answers = 0;
    const auto count = [&](const QString&) { ++answers; };
    CommandHandle cancelled = runCalotype(this, endless, count, count);
    const CommandHandle disposable = runCalotype(this, endless, count, count).disposable();
    QVERIFY(cancelled.isRunning());
    const QPointer<QProcess> process = qApp->findChildren<QProcess*>().rbegin()[1];
    cancelled.cancel();
    EVENTUALLY(!process);
    QVERIFY(disposable.isRunning());
    runCalotype(this, {"--version"}, count, count);
    finishCommands();
    QCOMPARE(answers, 1);
    QVERIFY(!disposable.isRunning() && !fs::exists(small_->workspace / "out/000.png"));
  }

 private:
  PlaygroundPage& page() { return *user_->window().findChild<PlaygroundPage*>(); }
  DrawingList& drawings() { return page().session().drawings(); }
  QImage shown() {
    const auto* grid = user_->find<PictureGrid>("Drawing");
    return grid != nullptr ? grid->pictures().value(0) : QImage();
  }
  bool showsFinished(int count) {
    return drawings().rowCount() == count && drawings().at(0).isFinished() && user_->shows("Finished") &&
           shown() == QImage(drawings().at(0).files[0]);
  }
  void chooseTyped(const QString& model) {
    user_->choose("Model", "A folder");
    user_->typeIn("Folder, file or hub name", model);
    QTest::keyClick(user_->find<QLineEdit>("Folder, file or hub name"), Qt::Key_Return);
  }
  /// In a shell, and returns the folder that it was run in.
  fs::path runCopiedCommand() {
    user_->press("Ctrl+Shift+C");
    const test::Outcome outcome =
        test::Process({"sh", "-c",
                       R"(cd "$0" && PATH="$1:$PATH" && )" + QApplication::clipboard()->text().toStdString(),
                       small_->workspace.path(), sibling_program("calotype").parent_path()})
            .wait();
    QTest::qVerify(outcome.status == 0, "the copied command", outcome.err.c_str(), __FILE__, __LINE__);
    return small_->workspace.path();
  }

  std::optional<test::SmallRun> small_;
  std::optional<test::SshServer> server_;
  std::optional<test::Driver> user_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::PlaygroundTest)
#include "playground_test.moc"
