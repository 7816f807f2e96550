// New run, from a folder to a trained model.
#include <QCheckBox>
#include <QDropEvent>
#include <QMimeData>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/data_config.h"
#include "core/families/catalog.h"
#include "tests/support/ssh_server.h"
#include "tests/support/workspace.h"
#include "tests/ui/driver.h"
#include "tests/ui/needs.h"
#include "tests/ui/written_run.h"
#include "ui/widgets/yaml_editor.h"
#include "ui/wizard/wizard_page.h"

namespace calotype::ui {

using test::Driver;

class WizardTest : public QObject {
  Q_OBJECT

  /// Twelve pictures, named by `pattern` with a number for %1 and its parity for %2.
  fs::path writePictures(const QString& pattern, bool isCaptioned = false) {
    fs::path folder = *workspace_ / "-my #1: <b>pictures";
    for (int number = 0; number < 12; ++number) {
      const QString name =
          QString(pattern).replace("%1", QString::number(number)).replace("%2", number % 2 ? "odd" : "even");
      fs::path file = folder / toPath(name);
      create_folders(file.parent_path());
      QImage picture(48, 40, QImage::Format_RGB32);
      picture.fill(QColor::fromHsv(number * 30, 200, 200));
      picture.save(toQt(file));
      if (isCaptioned) write_file(file.replace_extension(".txt"), cat("colour ", number));
    }
    return folder;
  }

  static void drop(Driver& user, const QList<QUrl>& urls) {
    QMimeData data;
    data.setUrls(urls);
    const QPoint place(700, 90);
    const Qt::DropActions actions = Qt::MoveAction | Qt::CopyAction;
    QDragEnterEvent enter(place, actions, &data, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(user.window().windowHandle(), &enter);
    QDropEvent drop(place, actions, &data, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(user.window().windowHandle(), &drop);
    QVERIFY(drop.isAccepted());
    QCOMPARE(drop.dropAction(), Qt::CopyAction);
  }

  static void trainToTheEnd(Driver& user, int steps) {
    user.typeIn("Steps to train", QString::number(steps));
    EVENTUALLY(user.shows("Ready to train") && user.shows(QString("%1, or about").arg(steps)));
    const fs::path before = user.status().path;
    user.click("Train");
    EVENTUALLY(user.status().path != before && user.status().state == RunState::Finished);
  }

  static std::vector<int64_t> stepsOf(const fs::path& run, const std::string& type) {
    std::vector<int64_t> steps;
    for (const Json& event : read_all_events(RunFolder(run).events_file())) {
      if (event["type"] == type) steps.push_back(event["step"]);
    }
    return steps;
  }

 private slots:
  void initTestCase() { QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs); }
  void init() {
    workspace_.emplace();
    ::setenv("HF_HUB_OFFLINE", "1", 1);
    ::setenv("HF_HUB_CACHE", (*workspace_ / "hub").c_str(), 1);
  }
  void cleanup() {
    finishCommands();
    finishBackgroundWork();
    for (const RunStatus& run : list_runs()) {
      if (!run.remote && is_alive(run.state)) test::run_calotype({"stop", run.path, "--force"});
    }
    workspace_.reset();
  }

  void everyGoalHasModelsAndEveryFamilyAGoal() {
    const std::vector<GoalRecipe> recipes = findGoalRecipes(recipes_folder());
    const std::vector<Goal> goals = readGoals(recipes_folder());
    for (const Goal& goal : goals)
      QVERIFY2(std::ranges::count(recipes, goal.key, &GoalRecipe::goal) > 0, qPrintable(goal.key));
    for (const FamilySpec& family : family_catalog().families)
      QVERIFY2(std::ranges::count(recipes, family.name, &GoalRecipe::family) > 0, family.name.c_str());
    for (const GoalRecipe& recipe : recipes) {
      QCOMPARE(std::ranges::count(goals, recipe.goal, &Goal::key), 1);
      const RunDraft draft = writeRunDraft({.recipe = recipe.text,
                                            .folder = "/some/where",
                                            .steps = recipe.steps,
                                            .checkpoints = recipe.checkpoints,
                                            .savings = {"train.recompute=true"}});
      const Settings settings = load_config(draft.file, {}, family_catalog());
      QCOMPARE(settings.section<DataConfig>("data").all_sources().size(), 1U);
      const int every = settings.get("checkpoint.every");
      QVERIFY2(recipe.steps / every >= 4 && settings.get("validation.every") == every &&
                   every % settings.get("preview.every").get<int>() == 0 &&
                   settings.get("train.recompute") == true,
               recipe.file.c_str());
    }
  }

  void aDroppedFolderBecomesARunWithCheckpointsToChooseFrom() {
    const fs::path folder = writePictures("%1.png");
    write_file(folder / "broken.png", "not a picture");
    Driver user;
    EVENTUALLY(user.find<QPushButton>("Train a small model"));
    drop(user, {QUrl::fromLocalFile(toQt(folder / "1.png")), QUrl::fromLocalFile(toQt(folder / "2.png"))});
    EVENTUALLY(user.shows("11 to train on, and 1 held out") && user.shows("a step measured now"));
    EVENTUALLY(user.shows("32×32 (12)") && user.shows("of the machine's") && user.shows("MB a checkpoint"));
    QCOMPARE(user.find<RowTable>("Skipped files")->topLevelItem(0)->text(0), "broken.png");
    QCOMPARE(user.unnamedControl() + user.tabOrderFault(), "");
    QCOMPARE(user.window().size(), QSize(1280, 720));

    user.typeIn("Name of the run", "null");
    trainToTheEnd(user, 3);
    QCOMPARE(user.status().name, "null");
    QCOMPARE(steps_in(RunFolder(user.status().path).checkpoints()), (std::vector<int64_t>{1, 2, 3}));
    QCOMPARE(stepsOf(user.status().path, "validation"), (std::vector<int64_t>{0, 1, 2, 3}));
    QCOMPARE(stepsOf(user.status().path, "preview"), (std::vector<int64_t>{0, 1, 2, 3}));
    QCOMPARE(std::distance(fs::recursive_directory_iterator(folder), {}), 13);
  }

  void aRunOfOnesOwnIsDistilled() {
    const fs::path folder = writePictures("%2/%1.png");
    Driver user;
    user.click("Distil to few steps");
    user.choose("Model to train", "Your small Sana");
    user.click("Browse for the folder");
    user.chooseFile(toQt(folder));
    EVENTUALLY(user.shows("First train a small Sana"));
    QVERIFY(!user.find<QPushButton>("Train")->isEnabled());
    user.choose("Goal", "Train a small model");
    user.choose("Model to train", "Small Sana");
    trainToTheEnd(user, 1);
    const fs::path teacher = user.status().path;

    user.press("Ctrl+1");
    user.click("Distil to few steps");
    user.choose("Model to train", "Your small Sana");
    trainToTheEnd(user, 2);
    const Settings settings = load_config(RunFolder(user.status().path).config_file(), {}, family_catalog());
    QCOMPARE(settings.get("model.path").get<std::string>(), teacher.string());
    QCOMPARE(stepsOf(user.status().path, "validation"), (std::vector<int64_t>{0, 1, 2}));
  }

  void aPublishedModelIsNotFetchedUnasked() {
    const fs::path folder = writePictures("%1.png", true);
    Driver user;
    user.click("Teach a style");
    user.typeIn("Folder", toQt(*workspace_ / "absent"));
    EVENTUALLY(user.shows("There is no folder"));
    QVERIFY(!user.find<QPushButton>("Train")->isEnabled());
    user.typeIn("Folder", toQt(workspace_->path()));
    EVENTUALLY(user.shows("a dataset is never written to"));
    user.typeIn("Folder", toQt(folder));
    user.typeIn("Trigger word", "sks: #1");
    EVENTUALLY(user.shows("The data is ready") || user.shows("very slow without a GPU"));
    EVENTUALLY(user.shows("For every sample") && user.shows("of unknown size"));
    user.click("Download and check");
    EVENTUALLY(user.shows("offline mode forbids"));

    user.click("Open in the editor");
    const auto* config = user.window().findChild<ConfigDocument*>();
    EVENTUALLY(user.find<YamlEditor>("YAML text") && user.shows("No problems"));
    QCOMPARE(config->settings().get("data.path").get<std::string>(), folder.string());
    QCOMPARE(config->settings().get("data.trigger_word").get<std::string>(), "sks: #1");
    user.press("Ctrl+Shift+N");
    user.click("Look at the data");
    QVERIFY(user.find<QWidget>("Data page") != nullptr);
  }

  void whatDoesNotFitIsMadeTo() {
    const fs::path folder = writePictures("%1.png");
    DraftCheck check;
    FindingsView view(&check);
    view.present({.placement = {.host = "lab", .isKnown = true, .gpu = "card", .freeDiskBytes = 1000}});
    check.follow({.recipe = "model: {family: nit, preset: tiny}\ndata: {resolution: 128, batch_size: 64}\n",
                  .folder = toQt(folder)},
                 {"--memory", "1"}, false);
    EVENTUALLY(check.state() == DraftCheck::State::Answered);
    const auto* verdict = view.findChild<Banner*>();
    QVERIFY2(
        verdict->message().contains("needs more memory") && verdict->message().contains("disk would fill"),
        qPrintable(verdict->message()));
    check.applySavings();
    EVENTUALLY(check.state() == DraftCheck::State::Answered);
    QVERIFY(!verdict->message().contains("memory"));
    QVERIFY(check.draft()->text.contains("recompute: true"));
  }

  void theFolderIsCopiedToAHost() {
    QSKIP_WITHOUT(test::SshServer::obstacle());
    const test::SshServer server(*workspace_ / "server");
    save_host(server.host("lab"));
    const fs::path folder = writePictures("%1.png", true);
    Driver user;
    user.click("Make video");
    user.choose("Model to train", "Small Wan");
    user.choose("Machine to train on", "lab");
    EVENTUALLY(user.shows("of disk free"));
    QVERIFY(user.find<QCheckBox>("Copy the folder there")->isChecked());
    user.typeIn("Folder", toQt(folder));
    user.click("Launch options…");
    EVENTUALLY(user.shows("--host lab --copy-data"));
    user.click("Cancel");
    trainToTheEnd(user, 1);
    const RunFolder original = test::SshServer::original_of(RunFolder(user.status().path));
    const fs::path copy =
        load_config(original.config_file(), {}, family_catalog()).get("data.path").get<std::string>();
    QVERIFY(is_inside(copy, server.home()) && fs::exists(copy / "3.txt"));

    // A mirror is enough for TensorBoard.
    QVERIFY(test::run_calotype({"sync", user.status().path}).status == 0);
    const Json written = test::run_calotype({"tensorboard", user.status().path, "--json"}).json();
    QVERIFY(written["steps"] == 1 && written["previews"] == 2);
  }

 private:
  std::optional<test::Workspace> workspace_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::WizardTest)
#include "wizard_test.moc"
