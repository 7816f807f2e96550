#include <QAbstractItemModelTester>
#include <QListWidget>
#include <QProcess>
#include <QSettings>
#include <QTextDocument>
#include <QToolTip>

#include <csignal>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/models/background.h"
#include "ui/models/commands.h"
#include "ui/widgets/field_row.h"
#include "ui/widgets/picture_grid.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/yaml_editor.h"

namespace calotype::ui {
namespace {

using test::Driver;
using test::firstGrey;
using test::moveMouse;

const std::string kSmallConfig = cat(R"(# My own notes
model: {family: nit, preset: tiny, depth: 1, width: 32, heads: 2}
data:
  path: )",
                                     test::fashion_mnist().string(), R"(
  resolution: 28
  batch_size: 8   # small on purpose
  max_samples: 256
train: {threads: 1, steps: 5}
checkpoint: {every: 0}
preview: {every: 1000000, count: 4, steps: 3}
)");

void killTrainer(const RunStatus& run) {
  if (is_alive(run.state) && run.pid > 0 && run.pid != QCoreApplication::applicationPid()) {
    ::kill(static_cast<pid_t>(run.pid), SIGKILL);
  }
}

/// The tool tip there, as it reads.
QString toolTipAt(QWidget* widget, const QPoint& position) {
  QHelpEvent help(QEvent::ToolTip, position, widget->mapToGlobal(position));
  QApplication::sendEvent(widget, &help);
  QTextDocument shown;
  shown.setHtml(QToolTip::text());
  return shown.toPlainText();
}

}  // namespace

class StudioTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs); }
  void init() {
    workspace_.emplace();
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQt(*workspace_ / ".config"));
    // Should the test crash, this shell's input ends, and it stops the runs that would train on for ever.
    watchman_.start("sh",
                    {"-c", R"(read -r dismissed || for run in "$1"/*; do "$0" stop "$run" --force; done)",
                     toQt(sibling_program("calotype")), toQt(runs_home())});
    QVERIFY(watchman_.waitForStarted(-1));
  }
  /// Runs outlive windows, so those of this test's workspace are ended here.
  void cleanup() {
    finishCommands();
    finishBackgroundWork();
    QVERIFY(test::eventually([] {
      const std::vector<RunStatus> runs = list_runs();
      std::ranges::for_each(runs, killTrainer);
      return std::ranges::none_of(runs, is_alive, &RunStatus::state);
    }));
    watchman_.write("dismissed\n");
    watchman_.waitForFinished(-1);
  }

  void editLaunchWatchCloseReopenAndResume() {
    const fs::path file = workspace_->write("mine.yaml", kSmallConfig);
    std::optional<Driver> user(std::in_place);
    user->window().open(toQt(file));
    user->typeInField("train.steps", "100000000");
    user->typeInField("train.name", "<i>First</i>");
    QTest::keyClick(user->find<QComboBox>("Train on"), Qt::Key_Down);
    EVENTUALLY(
        user->find<QComboBox>("Train on")->currentText().contains("thread"));  // from `calotype doctor`
    user->click("Train");

    // The live curve, the grid and the trajectory.
    const auto loss = [&] { return user->find<MetricPlot>("Loss"); };
    EVENTUALLY(loss() && loss()->line().size() >= 2);
    const double firstSeen = loss()->view().to;
    EVENTUALLY(loss()->view().to > firstSeen);
    const RunFolder run(user->status().path);
    QCOMPARE(user->status().total_steps, 100'000'000);
    QVERIFY(user->shows("<i>First</i>"));
    QCOMPARE(read_file(file), kSmallConfig);  // unsaved text was trained
    QCOMPARE(user->find<NoisePlot>("Loss by noise level")->bins().size(), 10U);
    for (const char* title : {"Learning rate", "Gradient norm", "Throughput", "Memory"}) {
      QVERIFY2(!user->find<MetricPlot>(title)->line().empty(), title);
    }
    user->click("Pause");
    EVENTUALLY(user->status().state == RunState::Paused && user->shows("Paused"));
    user->click("Preview now");
    const int64_t pausedAt = user->status().step;
    const auto& shown = user->monitor().previews().shown();
    EVENTUALLY(shown && shown->mark.step == pausedAt);
    auto* grid = user->find<PictureGrid>("Samples");
    QCOMPARE(grid->pictures().size(), 4);
    QTest::mouseClick(grid, Qt::LeftButton, {}, grid->pictureRect(2).center());
    EVENTUALLY(shown->sample == 2);
    const QImage written(toQt(preview_folder(run, pausedAt) / "002.png"));
    QCOMPARE(grid->pictures()[2], written);
    QCOMPARE(user->find<PictureGrid>("Filmstrip")->pictures().last(), written);
    user->click("Save now");
    EVENTUALLY(user->status().checkpoint_step == pausedAt);
    user->click("Resume");
    EVENTUALLY(user->status().step > pausedAt + 2);

    // The run outlives the window, and the next one finds it.
    user->window().close();
    user->answer("Discard");
    EVENTUALLY(!user->window().isVisible());
    user.reset();
    const int64_t closedAt = read_status(run).step;
    EVENTUALLY(read_status(run).step > closedAt);
    user.emplace();
    const QAbstractItemModelTester tester(user->window().findChild<RunListModel*>());
    user->chooseRun(0);
    EVENTUALLY(user->status().state == RunState::Running && user->status().path == run.path());

    // Killed, it is lost, and goes on from its checkpoint.
    killTrainer(user->status());
    EVENTUALLY(user->shows("Lost") && user->shows("Resume carries on from step " + formatCount(pausedAt)));
    user->click("Resume");
    EVENTUALLY(user->status().attempt == 2 && user->status().step > pausedAt && loss()->tails().size() == 1);
    QCOMPARE(user->monitor().watcher().history().metric("loss").abandoned[0][0].step,
             static_cast<double>(pausedAt));
    user->press("Ctrl+.");
    EVENTUALLY(user->status().state == RunState::Stopped && user->find<QPushButton>("Resume"));
    user->chooseTab("Curves or log", 1);
    EVENTUALLY(user->find<LogView>("Log")->toPlainText().contains("Resuming from step"));

    // With a nearer end, it finishes.
    const int64_t end = user->status().step + 3;
    user->click("Resume with changes…");
    EVENTUALLY(user->find<QPlainTextEdit>("Changes"));
    QTest::keyClicks(user->find<QPlainTextEdit>("Changes"), QString("train.steps=%1").arg(end));
    user->click("Resume with these changes");
    EVENTUALLY(user->shows("Finished") && user->status().step == end);
  }

  void oneClickTrainsTheQuickStart() {
    Driver user;
    user.click("Train the quick start");
    EVENTUALLY(user.status().state == RunState::Running && user.status().name == "Quick start");
    QVERIFY(user.find<MetricPlot>("Loss") != nullptr);
    EVENTUALLY(user.find<QListView>("Runs") &&
               user.find<QListView>("Runs")->selectionModel()->hasSelection());
  }

  void theFormAndTheTextFollowEachOther() {
    Driver user;
    user.window().open(toQt(workspace_->write("mine.yaml", kSmallConfig)));
    user.typeInField("data.batch_size", "-4");
    auto* text = user.find<YamlEditor>("YAML text");
    QCOMPARE(text->toPlainText(), toQt(kSmallConfig).replace("size: 8", "size: -4"));
    EVENTUALLY(user.inField<QLabel>("data.batch_size", "problem")->text().contains("but is '-4'"));
    QCOMPARE(text->marks().keys(), QList{6});
    QVERIFY(!user.find<QPushButton>("Train")->isEnabled());

    text->setFocus();
    text->goToLine(6);
    for (int left = 0; left < QString("   # small on purpose").size(); ++left)
      QTest::keyClick(text, Qt::Key_Left);
    for (int erased = 0; erased < 2; ++erased) QTest::keyClick(text, Qt::Key_Backspace);
    QTest::keyClicks(text, "16");
    EVENTUALLY(user.inField<QLineEdit>("data.batch_size")->text() == "16" && user.shows("No problems"));
    QVERIFY(text->marks().isEmpty());

    QVERIFY(!user.inField<QCheckBox>("data.flip")->isVisible());
    user.chooseTab("Settings shown", 1);
    QTest::keyClick(user.inField<QCheckBox>("data.flip"), Qt::Key_Space);
    QTest::keyClick(user.inField<QComboBox>("optimizer.schedule"), Qt::Key_End);
    user.typeInField("train.epochs", "2");
    user.click("Reset Max samples");
    QCOMPARE(text->toPlainText(), toQt(kSmallConfig)
                                          .replace("size: 8", "size: 16")
                                          .replace("max_samples: 256", "flip: true")
                                          .replace("steps: 5", "epochs: 2") +
                                      "optimizer:\n  schedule: cosine\n");
    QTest::keyClick(text, Qt::Key_Z, Qt::ControlModifier);
    QVERIFY(text->toPlainText().contains("max_samples: 256"));
    const auto* config = user.window().findChild<ConfigDocument*>();
    QCOMPARE(std::ssize(config->settings().schema().fields), user.window().findChildren<FieldRow*>().size());
    QCOMPARE(user.unnamedControl(), "");

    text->setFocus();
    text->goToLine(2);
    QTest::keyClick(text, Qt::Key_Backspace);  // the closing brace
    EVENTUALLY(user.shows("valid YAML again") && !user.inField<QLineEdit>("data.batch_size")->isEnabled());
    QCOMPARE(user.inField<QLineEdit>("data.batch_size")->text(), "16");
  }

  void unsavedEditsAreGuardedAndRecipesStay() {
    const std::string recipe = read_file(recipes_folder() / "quickstart.yaml");
    Driver user;
    user.click("Edit first");
    user.typeInField("train.seed", "7");
    user.press("Ctrl+N");
    user.answer("Cancel");
    QVERIFY(user.find<YamlEditor>("YAML text")->toPlainText().contains("seed: 7"));
    user.window().close();
    user.answer("Save");
    QVERIFY(user.window().isVisible());
    user.chooseFile(toQt(*workspace_ / "copy"));
    EVENTUALLY(!user.window().isVisible());
    QCOMPARE(toQt(read_file(*workspace_ / "copy.yaml")), toQt(recipe).replace("seed: 0", "seed: 7"));
    QCOMPARE(read_file(recipes_folder() / "quickstart.yaml"), recipe);
  }

  void badInputIsExplained() {
    Driver user;
    user.window().open(toQt(*workspace_ / "absent.yaml"));
    EVENTUALLY(user.shows("absent.yaml: No such file"));
    user.window().open(toQt(workspace_->path()));
    EVENTUALLY(user.shows("is not a run folder"));

    user.press("Ctrl+N");
    EVENTUALLY(user.shows("Dataset is missing"));
    create_folders(*workspace_ / "empty");
    user.typeInField("data.path", toQt(*workspace_ / "empty"));
    user.click("Train");  // only the worker can tell that it holds nothing
    EVENTUALLY(user.find<Banner>("Editor failure"));
    QVERIFY2(user.find<Banner>("Editor failure")->message().contains("empty"),
             qPrintable(user.find<Banner>("Editor failure")->message()));
    QVERIFY(list_runs().empty());
  }

  void theMonitorShowsWhatWentWrong() {
    test::WrittenRun run("Troubled");
    run.setState(RunState::Running, "Caching: 3 of 9");
    Driver user;
    user.chooseRun(0);
    EVENTUALLY(user.shows("Caching: 3 of 9") && user.shows("No samples yet"));
    run.start(0);
    run.addSteps(1, 50, 100);
    run.addEvent("skipped_step", {{"step", 51}, {"reason", "the loss is NaN"}});
    run.addEvent("validation", {{"step", 50}, {"metrics", {{"loss", 3}}}});
    run.setState(RunState::Paused, "The disk is full.");
    EVENTUALLY(user.shows("The disk is full.") && user.find<QPushButton>("Stop without saving…"));
    EVENTUALLY(user.shows("validation") && user.shows("skipped"));
    QCOMPARE(user.find<QPushButton>("Warnings")->text(), "1 skipped step");
    QCOMPARE(user.window().size(), QSize(1280, 720));
    QVERIFY(user.window().minimumSizeHint().width() <= 1200 &&
            user.window().minimumSizeHint().height() <= 640);
    run.setState(RunState::Failed, "Out of memory.");
    EVENTUALLY(user.shows("Failed") && user.shows("Out of memory."));
    user.click("Resume");  // it has no config
    EVENTUALLY(user.find<Banner>("Refusal") && user.shows("Could not resume."));
  }

  void plotsSmoothZoomAndRead() {
    test::WrittenRun run("Curves");
    run.start(0);
    run.addSteps(1, 100, 100);
    Driver user;
    user.chooseRun(0);
    auto* loss = user.find<MetricPlot>("Loss");
    EVENTUALLY(loss->line().size() == 100);
    QVERIFY(loss->line()[1].value > 50);
    QTest::keyClick(user.find<QSlider>("Smoothing"), Qt::Key_Home);
    EVENTUALLY(loss->line()[1].value == 50);
    user.click("Log axis");
    QVERIFY(loss->view().isLog && !user.find<MetricPlot>("Memory")->view().isLog);

    QCOMPARE(loss->reading(), "1");
    moveMouse(loss->canvas(), {1, 40});
    EVENTUALLY(loss->reading() == "100");
    const QPoint middle = loss->canvas()->rect().center();
    QWheelEvent wheel(middle, loss->canvas()->mapToGlobal(middle), {}, {0, 360}, {}, {}, Qt::NoScrollPhase,
                      false);
    QApplication::sendEvent(loss->canvas(), &wheel);
    QCOMPARE(loss->view().to - loss->view().from, 100 * 0.8 * 0.8 * 0.8);
    QCOMPARE(user.find<MetricPlot>("Memory")->view().from, loss->view().from);
    user.click("Reset zoom");
    QCOMPARE(loss->view().to - loss->view().from, 100.0);
  }

  void picturesScrubAndPlay() {
    test::WrittenRun run("Pictures");
    run.start(0);
    for (const int step : {20, 40}) run.addPreview(step);
    Driver user;
    user.chooseRun(0);
    const auto greyOnScreen = [&](const char* name) { return firstGrey(user.find<PictureGrid>(name)); };
    EVENTUALLY(greyOnScreen("Samples") == 40);
    QTest::mouseClick(user.find<QSlider>("Training step"), Qt::LeftButton, {}, {3, 8});
    run.addPreview(60);
    EVENTUALLY(user.monitor().previews().marks().size() == 3 && greyOnScreen("Samples") == 20);
    user.click("Newest");
    EVENTUALLY(greyOnScreen("Samples") == 60);

    QTest::keyClick(user.find<PictureGrid>("Samples"), Qt::Key_Right);
    EVENTUALLY(greyOnScreen("Current frame") == 60 + 10 + 2);
    user.chooseTab("Trajectory shows", 1);
    auto* strip = user.find<PictureGrid>("Filmstrip");
    QTest::mouseClick(strip, Qt::LeftButton, {}, strip->pictureRect(0).center());
    QCOMPARE(greyOnScreen("Current frame"), 60 + 10 + 100);
    QVERIFY(user.shows("Step 0 of 2 · noise 1.00"));
    user.click("Play");
    EVENTUALLY(greyOnScreen("Current frame") == 60 + 10 + 100 + 2 && user.find<QToolButton>("Play"));
    QCOMPARE(user.unnamedControl(), "");
  }

  void aTeacherIsShownBesideItsStudent() {
    test::WrittenRun run("Taught");
    run.start(0);
    for (const int step : {0, 20, 40}) run.addTaughtPreview(step, "a fox");
    Driver user;
    user.chooseRun(0);
    const auto grey = [&](const char* name) { return firstGrey(user.find<PictureGrid>(name)); };
    EVENTUALLY(grey("Current frame") == 40 + 2 && grey("Teacher's current frame") == 40 + 30 + 2);
    QVERIFY(user.shows("Student") && user.shows("Reference") && user.shows("Teacher, step 0"));
    QCOMPARE(user.unnamedControl(), "");
    QVERIFY(user.window().minimumSizeHint().height() <= 640);

    // One scrubber moves both, and the stills stay.
    user.chooseTab("Trajectory shows", 1);
    auto* strip = user.find<PictureGrid>("Teacher's filmstrip");
    QTest::mouseClick(strip, Qt::LeftButton, {}, strip->pictureRect(1).center());
    QCOMPARE(grey("Current frame"), 40 + 100 + 1);
    QCOMPARE(grey("Teacher's current frame"), 40 + 130 + 1);
    QCOMPARE(strip->pictureRect(1), user.find<PictureGrid>("Filmstrip")->pictureRect(1));
    user.click("Play");
    EVENTUALLY(grey("Current frame") == 40 + 100 + 2 && grey("Teacher's current frame") == 40 + 130 + 2);
    QTest::keyClick(user.find<QSlider>("Training step"), Qt::Key_Left);
    EVENTUALLY(grey("Teacher's current frame") == 20 + 130 + 2);
    QCOMPARE(grey("Reference"), 250);
    QCOMPARE(grey("Teacher's earliest picture"), 30);

    // The second sample has no teacher.
    auto* samples = user.find<PictureGrid>("Samples");
    const QRect before = samples->pictureRect(1);
    QTest::keyClick(samples, Qt::Key_End);
    EVENTUALLY(grey("Current frame") == 20 + 10 + 100 + 2);
    QVERIFY(!strip->isVisible() && !user.find<PictureGrid>("Reference") && !user.shows("Student"));
    QCOMPARE(samples->pictureRect(1), before);

    // Step 0 drew another prompt.
    QTest::keyClick(samples, Qt::Key_Home);
    run.addTaughtPreview(60, "a hare");
    user.click("Newest");
    EVENTUALLY(grey("Teacher's current frame") == 60 + 130 + 2);
    QVERIFY(grey("Teacher's earliest picture") == -1 && !user.shows("Teacher, step"));
  }

  void longPromptsStayOneLineOfText() {
    const QString prompt = "<b>A fox</b> &amp; a hare" + QString("\nin the snow").repeated(30);
    test::WrittenRun run("Prompted");
    run.start(0);
    run.addTaughtPreview(0, prompt.toStdString());
    Driver user;
    user.chooseRun(0);
    EVENTUALLY(user.shows(prompt) && firstGrey(user.find<PictureGrid>("Reference")) == 250);
    QCOMPARE(user.window().size(), QSize(1280, 720));
    const QList<QLabel*> labels = user.window().findChildren<QLabel*>();
    QLabel* caption = *std::ranges::find(labels, prompt, &QLabel::text);
    QVERIFY(caption->sizeHint().height() < 2 * caption->fontMetrics().height());
    QCOMPARE(toolTipAt(caption, {5, 5}), prompt);
    auto* samples = user.find<PictureGrid>("Samples");
    QCOMPARE(toolTipAt(samples, samples->pictureRect(1).center()), "<b>class 1");
    QCOMPARE(toolTipAt(samples, samples->pictureRect(0).center()), prompt);
  }

  void theThemeIsSwitchedAndRemembered() {
    Driver user;
    const auto lightness = [&] { return user.window().grab().toImage().pixelColor(1270, 710).lightness(); };
    QVERIFY(lightness() > 200);
    QCOMPARE(user.unnamedControl(), "");
    user.press("Ctrl+Shift+D");
    EVENTUALLY(lightness() < 50);
    finishBackgroundWork();
    QVERIFY(toQt(read_file(*workspace_ / ".config/calotype/studio.conf")).contains("theme=dark"));
    Theme::instance().choose(Theme::Mode::System);
  }

  void theProgramAnswersWithoutAWindow() {
    const auto studio = [](const std::string& argument) {
      return test::Process({sibling_program("calotype-studio"), argument}).wait();
    };
    QCOMPARE(studio("--version").out, cat("calotype-studio ", kVersion, "\n"));
    QVERIFY(studio("--help").out.starts_with("Usage: calotype-studio [CONFIG | RUN]"));
    QCOMPARE(studio("--wrong").status, kExitBadInput);
  }

 private:
  std::optional<test::Workspace> workspace_;
  QProcess watchman_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::StudioTest)
#include "studio_test.moc"
