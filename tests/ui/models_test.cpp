#include <QAbstractItemModelTester>
#include <QSignalSpy>

#include "core/base/paths.h"
#include "tests/support/workspace.h"
#include "tests/ui/written_run.h"
#include "ui/models/background.h"
#include "ui/models/config_document.h"
#include "ui/models/device_model.h"
#include "ui/models/launch_choices.h"
#include "ui/models/preview_model.h"
#include "ui/models/queue_model.h"
#include "ui/models/recipes.h"
#include "ui/models/run_list_model.h"
#include "ui/models/run_watcher.h"

namespace calotype::ui {

class ModelsTest : public QObject {
  Q_OBJECT

 private slots:
  void init() { workspace_.emplace(); }
  void cleanup() { finishBackgroundWork(); }

  void numbersAreShortAndExact() {
    const QList<std::pair<double, QString>> cases = {
        {0, "0"},       {0.31254, "0.3125"}, {12400.4, "12,400"}, {2.5e-5, "2.5e-5"},
        {1e-3, "1e-3"}, {1e-10, "1e-10"},    {-3e20, "-3e20"}};
    for (const auto& [value, text] : cases) QCOMPARE(formatNumber(value), text);
  }

  void aLaterAttemptAbandonsTheTail() {
    test::WrittenRun run("run");
    run.start(0);
    run.addSteps(1, 5, 60);
    run.addEvent("skipped_step", {{"step", 6}, {"reason", "the loss is NaN"}, {"samples", {"a.png"}}});
    run.addEvent("validation", {{"step", 2}, {"metrics", {{"loss", 7}}}});
    run.addEvent("from_the_future", {{"step", 3}});
    run.addEvent("step", {{"step", "damaged"}});
    run.addPreview(2);
    run.addPreview(4);
    RunWatcher watcher;
    watcher.watch(run.folder().path());
    const RunHistory& history = watcher.history();
    EVENTUALLY(history.previews().size() == 2);
    QCOMPARE(history.skipped_steps().at(6), "Step 6 was skipped: the loss is NaN (samples a.png)");
    QCOMPARE(history.description(), "fp32 · 4.1M parameters");
    QVERIFY(history.metric("grad_norm").curve.empty());

    run.start(3);
    run.addSteps(4, 4, 8);
    run.kill();
    EVENTUALLY(watcher.status()->state == RunState::Lost);
    QVERIFY(history.metric("loss").curve.points() == Curve({{1, 60}, {2, 30}, {3, 20}, {4, 2}}));
    QCOMPARE(history.metric("loss").abandoned.size(), 1U);
    QVERIFY(history.metric("loss").abandoned[0].points() == Curve({{3, 20}, {4, 15}, {5, 12}}));
    QVERIFY(history.validation("loss").curve.points() == Curve({{2, 7}}));
    QVERIFY(history.previews() == std::vector<PreviewMark>({{2, 1}}));
    QVERIFY(history.skipped_steps().empty());
    QCOMPARE(history.recent(kLossByNoise, 2).at(0).sum, 2 * 60.0 + 2 * 8);
    QCOMPARE(history.recent(kLossByNoise, 2).at(1).count, 0.0);
  }

  void theLogArrivesInWholeLines() {
    test::WrittenRun run("run");
    write_file(run.folder().log_file(), "one\ntw");
    RunWatcher watcher;
    QString log;
    connect(&watcher, &RunWatcher::logExtended, this, [&](const QString& lines) { log += lines + '|'; });
    watcher.watch(run.folder().path());
    EVENTUALLY(log == "one\n|");
    PatientAppender(run.folder().log_file()).append("o\n");
    EVENTUALLY(log == "one\n|two\n|");
  }

  void previewsFollowTheNewestUnlessScrubbed() {
    test::WrittenRun run("run");
    for (const int step : {1, 2, 3}) run.addPreview(step);
    PreviewModel previews;
    const auto grey = [](const QImage& picture) { return qGray(picture.pixel(0, 0)); };
    previews.setRun(run.folder().path());
    previews.setMarks({{1}, {2}});
    EVENTUALLY(previews.shown() && grey(previews.shown()->pictures[0]) == 2);
    previews.setPosition(0);
    previews.setSample(1);
    previews.setMarks({{1}, {2}, {3}});
    EVENTUALLY(previews.shown()->sample == 1);
    QCOMPARE(grey(previews.shown()->states[2]), 1 + 10 + 2);
    QCOMPARE(grey(previews.shown()->estimates[1]), 1 + 10 + 1 + 100);
    previews.setPosition(2);
    previews.setMarks({{1}, {2}, {3}, {4}});  // which has no folder
    EVENTUALLY(previews.shown()->mark.step == 4);
    QVERIFY(previews.shown()->pictures.isEmpty());
  }

  void anIndexNamesOnlyTheTeachersThatThereAre() {
    test::WrittenRun run("run");
    run.addTaughtPreview(0, "a fox");
    const fs::path folder = preview_folder(run.folder(), 0);
    const Json written = read_json_file(folder / "index.json").at("samples");
    QCOMPARE(written[0].size(), 8U);
    QCOMPARE(written[1].size(), 4U);
    const std::vector<PreviewSample> read = PreviewIndex::read(folder).value().samples;
    QCOMPARE(read[0].teacher_estimate_strip, "0.teacher.estimate.png");
    QVERIFY(read[1].teacher_file.empty() && read[1].file == "1.png");
  }

  void theRunListFollowsTheDisk() {
    RunListModel runs;
    const QAbstractItemModelTester tester(&runs);
    test::WrittenRun older("older");
    EVENTUALLY(runs.rowCount() == 1);
    const QPersistentModelIndex kept = runs.index(0);
    test::WrittenRun newer("newer");
    older.addSteps(1, 25, 1);
    older.kill();
    EVENTUALLY(kept.row() == 1 && kept.data(Qt::AccessibleTextRole) == "older, Lost, 25 / 100");
    write_file(newer.folder().identity_file(), "damaged");  // it has no date now, so it sinks
    EVENTUALLY(kept.row() == 0);
    QCOMPARE(runs.statusAt(1).state, RunState::Failed);
    fs::remove_all(older.folder().path());
    EVENTUALLY(!kept.isValid() && runs.rowCount() == 1);
  }

  void devicesBecomeArguments() {
    DeviceModel devices;
    const QAbstractItemModelTester tester(&devices);
    devices.applyReport({{"cpu", {{"name", "Chip"}, {"threads", 8}, {"memory_bytes", 1e9}}},
                         {"gpus", {{{"index", 3}, {"name", "H100"}, {"memory_bytes", 8e10}}}}});
    const auto arguments = [&](int row) {
      return devices.item(row)->data(DeviceModel::kArgumentsRole).toStringList().join(' ');
    };
    QCOMPARE(devices.item(2)->text(), "GPU 3 · H100");
    QCOMPARE(arguments(0), "");
    QCOMPARE(arguments(1), "--set train.device=cpu");
    QCOMPARE(arguments(2), "--gpus 3 --set train.device=cuda");
  }

  void eventsThatAreReplacedAreReadAgain() {
    test::WrittenRun run("Mirror");
    run.start(0);
    run.addSteps(1, 3, 100);
    const std::string kept = read_file(run.folder().events_file());
    run.addSteps(4, 9, 100);
    RunWatcher watcher;
    watcher.watch(run.folder().path());
    EVENTUALLY(watcher.history().furthest_step() == 9);
    write_file_atomically(run.folder().events_file(), kept);
    EVENTUALLY(watcher.history().furthest_step() == 3);
  }

  void onlyTheChoicesThatCountBecomeArguments() {
    LaunchChoices plan{.moreHosts = {"box"}, .copiesData = true, .ranks = 4, .partition = "gpu", .nodes = 2};
    QCOMPARE(plan.arguments().join(' '), "--ranks 4");
    plan.host = "lab";
    plan.gpus = {"0", "2"};
    QCOMPARE(plan.arguments().join(' '), "--host lab --host box --copy-data --gpus 0,2");
    plan.start = LaunchChoices::Start::Queue;
    QCOMPARE(plan.arguments().join(' '), "--host lab --copy-data --queue --gpus 0,2");
    plan.start = LaunchChoices::Start::Slurm;
    QCOMPARE(plan.arguments().join(' '),
             "--host lab --copy-data --slurm --partition gpu --nodes 2 --ranks 4");
  }

  void theQueueSaysWhoHasTheGpus() {
    const QueueListing queue = QueueListing::from(Json::parse(R"({
      "jobs": [{"state": "running", "position": null, "gpus_wanted": 2, "gpus": [0, 3]},
               {"state": "queued", "position": 1, "gpus_wanted": 4, "gpus": []}],
      "gpus": [{"busy": true, "run": "/a"}, {"busy": true, "run": null}, {"busy": false, "run": null},
               {"busy": false, "run": "/a"}]})"));
    QCOMPARE(queue.summary, "4 GPUs · 2 given out · 1 busy with other work · 1 free");
    QCOMPARE(queue.jobs[0].gpus, "0, 3");
    QCOMPARE(queue.jobs[1].gpus, "needs 4");
  }

  void recipesAreTitledByTheirComments() {
    workspace_->write("recipes/a/deep.yaml", "# Deep\r\n# One\r\n# two.\r\n\r\n# not this\r\n");
    workspace_->write("recipes/bare.yaml", "model: {}\n");
    workspace_->write("recipes/quickstart.yaml", "# Quick\n");
    workspace_->write("recipes/flux2/one.yaml", "# One\n");
    workspace_->write("recipes/notes.txt", "# No\n");
    QStringList found;
    for (const Recipe& recipe : findRecipes(*workspace_ / "recipes"))
      found << recipe.group + '/' + recipe.title + '/' + recipe.description;
    QCOMPARE(found, QStringList({"Other/Quick/", "FLUX.2-klein/One/", "a/Deep/One two.", "Other/bare/"}));
  }

  void savingKeepsTheFileAsItWasTyped() {
    const fs::path file =
        workspace_->write("a.yaml", "\xEF\xBB\xBFtrain:\r\n  steps: 5 # few\r\n  seed: 1\r\n");
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(file, *workspace_ / "link.yaml");
    ConfigDocument config;
    config.open(*workspace_ / "link.yaml");
    EVENTUALLY(config.isOpen() && !config.isReading());
    config.setField(fieldOf(config, "train.epochs"), "2");
    QVERIFY(config.isModified());
    config.saveAs(config.file());
    EVENTUALLY(!config.isModified());
    QCOMPARE(read_file(file), "\xEF\xBB\xBFtrain:\r\n  # few\r\n  seed: 1\r\n  epochs: 2\r\n");
    QCOMPARE(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }

  void savingElsewhereKeepsWhatPathsMean() {
    ConfigDocument config;
    config.open(workspace_->write("a/a.yaml", "data: {path: pictures}\n"));
    EVENTUALLY(config.isOpen());
    config.saveAs(*workspace_ / "b.yaml");
    EVENTUALLY(config.file().filename() == "b.yaml");
    QCOMPARE(read_file(config.file()), "data: {path: " + (*workspace_ / "a/pictures").string() + "}\n");
    QVERIFY(!config.isModified());
  }

  void recipesAndRunRecordsAreNeverOverwritten() {
    const test::WrittenRun run("run");
    write_file(run.folder().config_file(), "train: {steps: 1}\n");
    for (const fs::path& file : {recipes_folder() / "quickstart.yaml", run.folder().config_file()}) {
      ConfigDocument config;
      const QSignalSpy refusals(&config, &ConfigDocument::saveFailed);
      const QSignalSpy saves(&config, &ConfigDocument::saved);
      config.open(file);
      EVENTUALLY(config.isOpen());
      QVERIFY(!config.canSaveInPlace());
      config.saveAs(file);  // unchanged, so that a failing test does no harm
      EVENTUALLY(refusals.size() + saves.size() == 1);
      QCOMPARE(saves.size(), 0);
    }
  }

  void aFileThatIsNotTextIsRefused() {
    ConfigDocument config;
    const QSignalSpy refusals(&config, &ConfigDocument::openFailed);
    config.open(workspace_->write("latin.yaml", "# caf\xE9\n"));
    EVENTUALLY(refusals.size() == 1);
    QVERIFY(refusals[0][0].toString().contains("latin.yaml is not UTF-8"));
    QVERIFY(!config.isOpen());
  }

  void everyDefaultSurvivesItsField() {
    ConfigDocument config;
    config.startNew();
    EVENTUALLY(!config.isReading());
    const Settings before = config.settings();
    for (const Field& field : before.schema().fields) {
      config.setField(field, toFieldText(field, parse_yaml(to_yaml_value(before.get(field.key)))));
    }
    EVENTUALLY(!config.isReading());
    QCOMPARE(config.problems().size(), 1U);  // data.path is missing
    QCOMPARE(config.settings().to_yaml(), before.to_yaml());
    QVERIFY(config.settings().was_given("optimizer.betas"));
  }

  void recordsAreTypedAsFlowYaml() {
    ConfigDocument config;
    config.open(workspace_->write(
        "a/a.yaml", "model: {family: nit}\ndata:\n  sources:\n    - path: x  # first\n      repeats: 2\n"));
    EVENTUALLY(config.isOpen() && !config.isReading());
    const Field sources = fieldOf(config, "data.sources");
    QCOMPARE(*config.fieldText(sources), "{path: x, repeats: 2}");
    config.setField(sources, "{path: x}, {path: /y}");
    config.saveAs(*workspace_ / "b.yaml");
    EVENTUALLY(!config.isModified() && !config.isReading());
    QCOMPARE(*config.fieldText(sources), "{path: " + toQt(*workspace_ / "a/x") + "}, {path: /y}");
    QVERIFY(config.text().contains("# first"));
  }

  void anUnfinishedListIsAProblemOfItsField() {
    ConfigDocument config;
    config.startNew();
    EVENTUALLY(!config.isReading());
    const Field names = fieldOf(config, "data.class_names");
    config.setField(names, "a, \"b");
    QVERIFY(config.isRefused(names.key) && !config.isModified());
    config.setField(names, "a, \"b, c\"");
    EVENTUALLY(!config.isReading());
    QVERIFY(!config.isRefused(names.key));
    QVERIFY(config.settings().get(names.key) == Json::array({"a", "b, c"}));
  }

 private:
  static Field fieldOf(const ConfigDocument& config, const std::string& key) {
    return *config.settings().schema().find(key);
  }

  std::optional<test::Workspace> workspace_;
};

}  // namespace calotype::ui

QTEST_GUILESS_MAIN(calotype::ui::ModelsTest)
#include "models_test.moc"
