#include <algorithm>
#include <limits>

#include "core/base/text.h"
#include "tests/support/workspace.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/models/background.h"
#include "ui/models/commands.h"
#include "ui/overlay/overlay_page.h"
#include "ui/widgets/entropy_plot.h"
#include "ui/widgets/heat_map.h"

namespace calotype::ui {
namespace {

QRgb heatOf(int level) {
  QImage grey(1, 1, QImage::Format_RGB32);
  grey.fill(qRgb(level, level, level));
  return heatMapOf(grey).pixel(0, 0);
}

/// The estimates double as changes. Sample 0 takes 20 steps, with an entropy that falls by 4% in each, and
/// each further sample takes 10 fewer.
void addRefinement(PreviewIndex& index) {
  int steps = 20;
  for (PreviewSample& sample : index.samples) {
    sample.change_strip = sample.estimate_strip;
    for (int step = 0; step < steps; ++step) sample.curves["entropy"].push_back(1 - 0.04 * step);
    steps -= 10;
  }
  index.experts.clear();
}

}  // namespace

/// What the monitor adds for refining digits, for distillation and for training a tokenizer.
class MethodsTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    workspace_.emplace();
    run_.emplace("Methods");
    run_->start(0);
    user_.emplace();
    user_->chooseRun(0);
    test::moveMouse(&user_->window(), {1, 700});
  }
  void cleanup() {
    user_.reset();
    finishCommands();
    finishBackgroundWork();
    run_.reset();
  }

  void theRampLightensFromVioletToYellow() {
    QCOMPARE(QColor(heatOf(0)).name(), "#440154");
    QCOMPARE(QColor(heatOf(255)).name(), "#fde725");
    for (int level = 15; level < 256; level += 15) QVERIFY(qGray(heatOf(level)) > qGray(heatOf(level - 15)));
  }

  void theHeatMapAndTheCursorFollowTheSliders() {
    showPreview(20, addRefinement);
    QCOMPARE(heat(), heatOf(120 + 2));
    QCOMPARE(entropy()->reading(), "finished");
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_Left);
    QCOMPARE(heat(), heatOf(120 + 1));
    QCOMPARE(entropy()->reading(), "60%");  // step 10, though frame 1
    QTest::keyClick(user_->find<QSlider>("Clip frame of the trajectory"), Qt::Key_Right);
    QCOMPARE(heat(), heatOf(120 + 1 + 50));
    QCOMPARE(user_->unnamedControl(), "");
    QVERIFY(user_->window().minimumSizeHint().height() <= 640);

    QTest::keyClick(user_->find<PictureGrid>("Samples"), Qt::Key_Right);
    EVENTUALLY(entropy()->reading() == "finished");
    QCOMPARE(heat(), heatOf(130 + 1 + 50));
    run_->addPreview(40);
    EVENTUALLY(!entropy() && !user_->find<PictureGrid>("Changed digits"));
  }

  void picturesAreRefinedToo() {
    run_->addPreview(20, addRefinement);
    EVENTUALLY(entropy());
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_Left);
    QCOMPARE(heat(), heatOf(120 + 1));
    QCOMPARE(entropy()->reading(), "96%");
  }

  void aDamagedRefinementShowsWhatIsLeft() {
    showPreview(10, [](PreviewIndex& index) {
      addRefinement(index);
      index.samples[0].change_strip = "absent.png";
      index.samples[0].curves["entropy"] = {1e300, -1e300};
      index.frames = {{0}, {-5}, {std::numeric_limits<int64_t>::max()}};
    });
    EVENTUALLY(!entropy()->grab().isNull());  // once it has a size
    QVERIFY(!user_->find<PictureGrid>("Changed digits"));
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_Left);
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_Left);
    QCOMPARE(entropy()->reading(), "100%");
    QTest::qWait(0);  // lets the plot draw itself

    showPreview(20, [](PreviewIndex& index) { index.samples[0].change_strip = "0.estimate.png"; });
    QCOMPARE(heat(), heatOf(120));
    QCOMPARE(entropy()->reading(), "");
    showPreview(30, [](PreviewIndex& index) {
      addRefinement(index);
      index.frames.clear();
    });
    QVERIFY(!entropy() && user_->shows("None was recorded"));
  }

  void lossAndAccuracyAreSplitOnceThereAreBothMedia() {
    addStep(
        1,
        {{"loss", 4}, {"loss_images", 4}, {"accuracy", 0.5}, {"accuracy_images", 0.5}, {"pack_fill", 0.9}});
    EVENTUALLY(reading("Accuracy") == "50%" && reading("Pack usage") == "90%");
    QVERIFY(reading("Loss") == "4" && !user_->shows("images"));
    addStep(2, {{"loss", 2}, {"loss_videos", 1}, {"accuracy", 0.75}, {"accuracy_videos", 0.8}});
    EVENTUALLY(reading("Accuracy") == "75% · 50% · 80%");
    QVERIFY(reading("Loss") == "2 · 4 · 1" && user_->shows("videos"));
    test::moveMouse(user_->find<MetricPlot>("Loss")->canvas(), {1, 40});
    EVENTUALLY(reading("Loss") == "4 · 4 · 1");
  }

  void accuracyByShareIsPooledByItsSamples() {
    const auto add = [this](int step, const Json& accuracy, const Json& copying, const Json& samples) {
      run_->addEvent("step", {{"step", step},
                              {"metrics", {{"loss", step}}},
                              {"accuracy_by_share", accuracy},
                              {"copying_by_share", copying},
                              {"samples_by_share", samples}});
    };
    add(1, {0.5, nullptr}, {0.25, nullptr}, {1, 0});
    add(2, {1, 0.75}, {0.5, 0.5}, {0.25, 0.75});
    add(3, {1, 1}, "damaged", Json::array());
    EVENTUALLY(reading("Loss") == "3");
    const auto* plot = user_->find<SharePlot>("Accuracy by share");
    const auto mean = [](const LossBin& bin) { return bin.sum / bin.count; };
    QCOMPARE(mean(plot->bins().at(0)), 0.6);
    QCOMPARE(mean(plot->bins().at(1)), 0.75);
    QCOMPARE(mean(plot->copying().at(0)), 0.3);
    run_->start(1);
    EVENTUALLY(plot->bins().at(1).count == 0);
  }

  void aRunGetsThePlotsOfWhatItReports() {
    addStep(1, {{"loss", 1}, {"loss_mse", 1}, {"pack_fill", 0.9}});
    EVENTUALLY(reading("Loss") == "1");
    QCOMPARE(shownPlots(), 6);
    addStep(2, {{"loss_consistency", -0.5}, {"loss_adversarial", 2}, {"tangent_norm", 30}});
    EVENTUALLY(reading("Tangent norm") == "30");
    QVERIFY(reading("Consistency") == "-0.5" && reading("Adversarial") == "2");
    QCOMPARE(shownPlots(), 9);
  }

  void negativeLossesStayInView() {
    for (int step = 1; step <= 400; ++step) {
      const bool isGenerator = step % 2 == 1;
      const double loss = step == 201 ? -6 : 1;
      run_->addEvent("step", {{"step", step},
                              {"metrics",
                               {{"loss", loss},
                                {isGenerator ? "loss_generator" : "loss_discriminator", loss},
                                {"grad_norm", step}}},
                              {"loss_by_noise", {{"mean", {-2, -8}}, {"count", {1, 1}}}}});
    }
    const auto* loss = user_->find<MetricPlot>("Loss");
    EVENTUALLY(reading("Gradient norm") == "400");
    user_->click("Log axis");
    EVENTUALLY(user_->find<MetricPlot>("Gradient norm")->view().isLog &&
               user_->shows("linear, as it goes below 0"));
    QVERIFY(!loss->view().isLog);
    QCOMPARE(std::ranges::min(loss->rawLine(0), {}, &CurvePoint::value).value, -6.0);

    // The bars hang from zero, and the second is four times as long.
    QWidget* bars = user_->find<PlotCard>("Loss by noise level")->canvas();
    const auto barAt = [&](int percent) {
      const QImage shown = bars->grab().toImage();
      int length = 0;
      for (int y = 0; y < shown.height(); ++y)
        length += shown.pixelColor(shown.width() * percent / 100, y).hsvSaturation() > 80 ? 1 : 0;
      return length;
    };
    EVENTUALLY(barAt(33) > 5 && std::abs(barAt(75) - 4 * barAt(33)) <= 5);

    user_->window().findChild<OverlayPage*>()->addRun(run_->folder().path());
    user_->press("Ctrl+9");
    EVENTUALLY(user_->find<RangePlot>("Overlaid curves"));
    user_->click("Log axis");
    EVENTUALLY(user_->shows("loss by step (linear"));
  }

  void manyRowsKeepTheirTitlesAndStartAtATrajectory() {
    run_->addPreview(20, [](PreviewIndex& index) {
      const PreviewSample traced = index.samples[0];
      index.samples.clear();
      for (int row = 0; row < 10; ++row) {
        index.samples.push_back({traced.file, cat("Class ", row, " · 1 step")});
        index.samples.emplace_back(traced).caption = cat("Class ", row, " · 4 steps");
      }
      index.columns = 2;
      index.has_rows = true;
    });
    const auto samples = [this] { return user_->find<PictureGrid>("Samples"); };
    EVENTUALLY(samples() && samples()->columnTitles() == QStringList({"1 step", "4 steps"}));
    QVERIFY(samples()->current() == 1 && user_->find<PictureGrid>("Filmstrip"));
    QVERIFY(samples()->pictureRect(0).top() >= 12 && samples()->rect().contains(samples()->pictureRect(19)));
    QTest::keyClick(samples(), Qt::Key_Left);
    EVENTUALLY(user_->shows("Choose a sample of the column “4 steps”"));

    // Where it is low and wide, the rows go on in a block beside the first.
    user_->window().findChild<OverlayPage*>()->addRun(run_->folder().path());
    user_->press("Ctrl+9");
    EVENTUALLY(samples() && samples()->columnTitles().size() == 2 && samples()->pictureRect(19).width() > 24);
    QVERIFY(samples()->pictureRect(18).left() > samples()->pictureRect(1).right());
    for (int index = 0; index < 20; ++index)
      QVERIFY(samples()->rect().contains(samples()->pictureRect(index)));
  }

  void aTokenizerShowsItsReconstruction() {
    addStep(1, {{"loss", 1}, {"l1", 0.25}, {"perceptual", 0.5}, {"psnr", 24}});
    EVENTUALLY(reading("PSNR") == "24");
    QVERIFY(reading("L1") == "0.25" && reading("Perceptual") == "0.5");
    QCOMPARE(shownPlots(), 9);
  }

  void theWelcomePageShowsOneFamilyAtATime() {
    user_->press("Ctrl+1");
    EVENTUALLY(user_->find<QAbstractButton>("NiT on ImageNet"));
    QVERIFY(!user_->find<QAbstractButton>("Garments on the move"));
    const auto* tabs = user_->find<QTabBar>("Recipes of");
    for (int tab = 0; tab < tabs->count(); ++tab) {
      if (tabs->tabText(tab) == "Wan") user_->chooseTab("Recipes of", tab);
    }
    QVERIFY(!user_->find<QAbstractButton>("NiT on ImageNet"));
    user_->click("Garments on the move");
    EVENTUALLY(user_->find<QWidget>("YAML text"));
  }

 private:
  void showPreview(int step, const std::function<void(PreviewIndex&)>& edit) {
    run_->addClipPreview(step, edit);
    const auto& shown = user_->monitor().previews().shown();
    EVENTUALLY(shown && shown->mark.step == step);
  }
  void addStep(int step, const Json& metrics) {
    run_->addEvent("step", {{"step", step}, {"metrics", metrics}});
  }
  QString reading(const QString& plot) {
    const auto* card = user_->find<PlotCard>(plot);
    return card != nullptr ? card->reading() : QString();
  }
  int shownPlots() {
    return static_cast<int>(
        std::ranges::count_if(user_->window().findChildren<PlotCard*>(), &QWidget::isVisible));
  }
  EntropyPlot* entropy() { return user_->find<EntropyPlot>("Entropy"); }
  QRgb heat() {
    const auto* map = user_->find<PictureGrid>("Changed digits");
    return map != nullptr ? map->pictures().value(0).pixel(0, 0) : 0;
  }

  std::optional<test::Workspace> workspace_;
  std::optional<test::WrittenRun> run_;
  std::optional<test::Driver> user_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::MethodsTest)
#include "methods_test.moc"
