// The workbench's pages on real runs of LoRAs, clips, a student and a tokenizer, here and on a host.
#include <QSettings>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "tests/support/small_run.h"
#include "tests/support/ssh_server.h"
#include "tests/support/tiny_recipes.h"
#include "tests/ui/driver.h"
#include "tests/ui/needs.h"
#include "tests/ui/written_run.h"
#include "ui/checkpoints/checkpoint_table.h"
#include "ui/compare/compare_model.h"
#include "ui/data/sample_browser.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"
#include "ui/overlay/overlay_page.h"
#include "ui/overlay/overlay_plot.h"
#include "ui/playground/playground_page.h"

namespace calotype::ui {

using Words = std::vector<std::string>;

const std::string kKleinLora = "flux2_lora_streamed_int8";

class FamiliesTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    small_.emplace();
    ::setenv("HF_HUB_OFFLINE", "1", 1);
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQt(small_->workspace / ".config"));
    user_.emplace();
    part<PlaygroundPage>()->restore({{"values", QStringList{"device=cpu"}}});
  }
  void cleanup() {
    user_.reset();
    finishCommands();
    finishBackgroundWork();
    server_.reset();
  }

  void dataIsShownRankedCheckedAndCaptioned_data() { addRecipes({kKleinLora, "wan_lora"}); }
  void dataIsShownRankedCheckedAndCaptioned() {
    QFETCH(QString, recipe);
    train(recipe.toStdString(), {"train.steps=60"});
    workOnData(small_->workspace / (recipe == "wan_lora" ? "clips" : "pictures"));
    QCOMPARE(user_->find<QSlider>("Clip frame") != nullptr, recipe == "wan_lora");
  }

  void comparedCellsStartFromThePicture_data() { addRecipes({kKleinLora, "wan_image_to_video"}); }
  void comparedCellsStartFromThePicture() {
    QFETCH(QString, recipe);
    train(recipe.toStdString(), {"train.steps=2", "optimizer.learning_rate=0.05"});
    user_->press("Ctrl+7");
    user_->typeIn("Picture to start from", toQt(picture_));
    compareWithBase();
    const QImage cell = comparedCell(1);
    QVERIFY(cell != comparedCell(0));
    const Words flags = {"--prompt", *part<CompareModel>()->grid().rows.at(0).prompt};
    QCOMPARE(cell, sampled(small_->run.path(), flags, picture_));
    QVERIFY(cell != sampled(small_->run.path(), flags, picture_.parent_path() / "train_2.png"));
  }

  void aLoraIsExported() {
    train(kKleinLora, {"train.steps=2", "optimizer.learning_rate=0.05"});
    const fs::path file = exportLora();
    const auto foxWith = [this](const std::string& lora) {
      return sampled(klein_, {"--prompt", "a fox", "--width", "64", "--height", "64", "--lora", lora});
    };
    const QImage exported = foxWith(file);
    QCOMPARE(exported, foxWith(small_->run.path()));
    QVERIFY(exported != foxWith(file.string() + ":0"));
  }

  void aTokenizerReconstructsInThePlayground() {
    train("grn_tokenizer", {"train.steps=2"});
    openInPlayground();
    QVERIFY(!user_->find<QWidget>("Prompt") && !user_->find<QWidget>("Steps"));
    user_->click("Draw");
    EVENTUALLY(user_->shows("A tokenizer draws nothing of its own"));
    user_->typeIn("Picture to reconstruct", toQt(picture_));
    user_->click("Draw");
    const QImage expected = sampled(small_->run.path(), {}, picture_);
    EVENTUALLY(drawn() == expected && !expected.isNull());
  }

  void aStudentsPreviewsAreEdited() {
    train("sana_sprint", {"train.steps=100000", "preview.every=100000", "checkpoint.every=0"}, {"--detach"});
    QVERIFY(small_->reaches_step(1) && small_->control("pause").status == 0);
    user_->chooseRun(0);
    user_->click("Edit the previews…");
    const auto lines = [&] { return user_->find<QPlainTextEdit>("What the previews show"); };
    EVENTUALLY(lines() && lines()->toPlainText() == "a fox");
    user_->typeIn("What the previews show", "a hare");
    user_->click("Change and draw");
    EVENTUALLY(user_->shows("a hare · 4 steps") && user_->find<PictureGrid>("Filmstrip"));
  }

  void everyPageServesAMirror() {
    QSKIP_WITHOUT(test::SshServer::obstacle());
    server_.emplace(small_->workspace / "server");
    save_host(server_->host("lab"));
    const fs::path base = server_->home() / "klein";
    fs::create_directory_symlink(klein_, base);
    train(kKleinLora, {"train.steps=60", "model.path=" + base.string()}, {"--host", "lab", "--copy-data"});
    QCOMPARE(small_->control("sync", {"--follow"}).status, 0);
    const RunFolder original = test::SshServer::original_of(small_->run);

    part<OverlayPage>()->addRun(small_->run.path());
    user_->press("Ctrl+9");
    const auto& traces = part<OverlayPlot>()->traces();
    EVENTUALLY(traces.size() == 1 && traces[0].line.size() == 60 && traces[0].run->previews.shown());
    QCOMPARE(traces[0].run->previews.shown()->pictures.value(0),
             QImage(toQt(preview_folder(original, 60) / "000.png")));

    fs::remove_all(small_->workspace / "pictures");  // only the host has them
    workOnData(fs::directory_iterator(server_->home() / ".local/share/calotype/data")->path() / "pictures");
    QVERIFY(fs::exists(original.path() / "caption_check.json") &&
            steps_in(small_->run.checkpoints()).empty());

    user_->press("Ctrl+7");
    compareWithBase();
    QCOMPARE(comparedCell(1),
             sampled(original.path(), {"--prompt", *part<CompareModel>()->grid().rows.at(0).prompt}));

    openInPlayground();
    user_->typeIn("Prompt", "a hare");
    user_->typeIn("Seed", "0");
    user_->click("Draw");
    const QImage expected = sampled(original.path(), {"--prompt", "a hare"});
    EVENTUALLY(drawn() == expected && !expected.isNull());

    // The two machines share a disk here, so this is how the base comes to be missing on ours.
    fs::remove(base);
    const QString remedy = "Copy " + toQt(base) + " from lab";
    user_->click("Unload the model");
    user_->click("Draw");
    EVENTUALLY(user_->shows(remedy));
    user_->press("Ctrl+7");
    user_->click("Draw");
    EVENTUALLY(user_->shows(remedy));
    QVERIFY(fs::is_regular_file(exportLora()));
  }

 private:
  template <class Part>
  Part* part() {
    return user_->window().findChild<Part*>();
  }
  static void addRecipes(const Words& names) {
    QTest::addColumn<QString>("recipe");
    for (const std::string& name : names) QTest::newRow(name.c_str()) << toQt(name);
  }
  void train(const std::string& name, const Words& settings, const Words& flags = {}) {
    const test::TinyRecipe& recipe = *std::ranges::find(test::tiny_recipes(), name, &test::TinyRecipe::name);
    small_->config = recipe.write_config(small_->workspace);
    Words all = recipe.settings;
    all.emplace_back("train.name=Foxes");
    all.insert(all.end(), settings.begin(), settings.end());
    Words command = small_->train_command(all);
    command.insert(command.end(), flags.begin(), flags.end());
    const test::Outcome outcome = test::Process(command).wait();
    QVERIFY2(outcome.status == 0, outcome.err.c_str());
  }
  /// What `calotype sample` draws: the picture, or a clip's first frame.
  /// On as many threads as the pages use, since LibTorch's rounding depends on them.
  QImage sampled(const fs::path& model, Words words, const fs::path& image = {}) {
    const fs::path out = small_->workspace / cat("sampled-", ++sampledCount_);
    words.insert(words.begin(), {"sample", model, "--out", out});
    if (!image.empty()) words.insert(words.end(), {"--image", image});
    const test::Outcome outcome = test::run_calotype(words);
    if (!QTest::qVerify(outcome.status == 0, "sample", outcome.err.c_str(), __FILE__, __LINE__)) return {};
    return QImage(toQt(out / "000.png"));
  }

  void workOnData(const fs::path& folder) {
    user_->press("Ctrl+D");
    auto& samples = part<SampleGrid>()->samples();
    const auto descends = [&](std::optional<double> SampleFacts::* score) {
      if (samples.rowCount() != 8) return false;
      std::vector<std::optional<double>> scores;
      for (int row = 0; row < 4; ++row) {
        const SampleTile* tile = samples.tileAt(row);
        if (tile == nullptr || tile->picture.isNull() || !(tile->facts.*score)) return false;
        scores.push_back(tile->facts.*score);
      }
      return std::ranges::is_sorted(scores, std::greater()) && scores.front() > scores.back();
    };
    EVENTUALLY(samples.rowCount() == 8);
    user_->choose("Order of samples", "Highest loss");
    EVENTUALLY(descends(&SampleFacts::loss));
    user_->click("Check captions");
    EVENTUALLY(user_->shows("helped at step 60") && descends(&SampleFacts::mismatch));

    const SampleFacts worst = samples.tileAt(0)->facts;
    part<SampleGrid>()->setCurrentIndex(samples.index(0));
    EVENTUALLY(user_->find<QPlainTextEdit>("Caption")->toPlainText() == worst.caption);
    user_->typeIn("Caption", "a hare");
    user_->press("Ctrl+S");
    EVENTUALLY(samples.tileAt(0) && samples.tileAt(0)->facts.caption == "a hare");
    QCOMPARE(toQt(read_file((folder / toPath(worst.name)).replace_extension(".txt"))), "a hare");
  }

  void compareWithBase() {
    user_->choose("Model", "Foxes");
    user_->click("Add as a column");
    user_->click("The untouched base too");
    auto* model = part<CompareModel>();
    EVENTUALLY(!model->isBusy() && model->columnCount() == 2 && model->pictures(0, 0) &&
               model->pictures(0, 1));
  }
  QImage comparedCell(int column) {
    return QImage(toQt(fs::path(part<CompareModel>()->grid().cells.at(0).at(column).folder) / "000.png"));
  }

  void openInPlayground() {
    user_->press("Ctrl+8");
    user_->choose("Model", "Foxes");
    EVENTUALLY(user_->shows(" is loaded · "));
  }
  QImage drawn() {
    const auto* grid = user_->find<PictureGrid>("Drawing");
    return grid != nullptr ? grid->pictures().value(0) : QImage();
  }

  fs::path exportLora() {
    fs::path file = small_->workspace / "foxes.safetensors";
    [&] {
      user_->press("Ctrl+6");
      EVENTUALLY(part<CheckpointTable>()->leadingRow());
      user_->click("Export…");
      user_->choose("Format", "comfyui");
      user_->typeIn("Export to", toQt(file));
      user_->click("Export");
      EVENTUALLY(user_->shows(" to " + toQt(file)));
    }();
    return file;
  }

  const fs::path klein_ = test::source_path("tests/reference/flux2/model");
  const fs::path picture_ = test::source_path("tests/reference/flux2/data/train_0.png");
  std::optional<test::SmallRun> small_;
  std::optional<test::SshServer> server_;
  std::optional<test::Driver> user_;
  int sampledCount_ = 0;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::FamiliesTest)
#include "families_test.moc"
