#include <QDesktopServices>
#include <QSignalSpy>
#include <QSplitter>

#include <limits>

#include "tests/support/workspace.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/models/background.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/clip_player.h"
#include "ui/widgets/expert_band.h"

namespace calotype::ui {
namespace {

using test::Driver;
using test::firstGrey;

QList<int> greysOf(const PictureGrid* grid) {
  QList<int> greys;
  for (const QImage& picture : grid->pictures()) greys << qGray(picture.pixel(0, 0));
  return greys;
}

}  // namespace

/// The monitor of runs that train on clips, or that train two networks in turn.
class ClipsTest : public QObject {
  Q_OBJECT

 signals:
  void opened(const QUrl&);

 private slots:
  void init() {
    workspace_.emplace();
    run_.emplace("Clips");
    run_->start(0);
    user_.emplace();
    user_->chooseRun(0);
  }
  void cleanup() {
    user_.reset();
    finishCommands();
    finishBackgroundWork();
    run_.reset();
  }

  void clipsLoopTogetherUntilScrubbed() {
    showClips(20);
    QList<QList<int>> seen;
    const QObject listener;
    connect(player(), &ClipPlayer::frameChanged, &listener, [&] { seen << greysOf(samples()); });
    EVENTUALLY(seen.size() > 5);
    for (int tick = 0; tick < seen.size(); ++tick) {
      const int grey = 20 + (seen[0][0] - 20 + tick) % 5;
      QCOMPARE(seen[tick], QList({grey, grey + 10, grey + 20, grey + 30}));
    }
    QCOMPARE(player()->clock().interval(), 63);

    auto* slider = user_->find<QSlider>("Clip frame");
    QTest::keyClick(slider, Qt::Key_End);
    QTest::keyClick(slider, Qt::Key_Left);
    QVERIFY(!player()->clock().isActive() && user_->shows("Frame 4 of 5"));
    QCOMPARE(firstGrey(samples()), 20 + 3);
    showClips(40);  // stays paused at that frame
    QCOMPARE(firstGrey(samples()), 40 + 3);
    QVERIFY(!player()->clock().isActive());
    QTest::keyClick(samples(), Qt::Key_Space);
    EVENTUALLY(firstGrey(samples()) == 40);
    user_->click("Pause the clips");
    QVERIFY(!player()->clock().isActive() && user_->find<QToolButton>("Play the clips"));
    QCOMPARE(user_->unnamedControl(), "");
    QVERIFY(user_->window().minimumSizeHint().height() <= 640);
  }

  void clipsRestOutOfSight() {
    showClips(20);
    const QTimer& clock = player()->clock();
    EVENTUALLY(clock.isActive());
    user_->press("Ctrl+1");
    QVERIFY(!clock.isActive());
    user_->chooseRun(0);
    EVENTUALLY(clock.isActive());

    auto* splitter = qobject_cast<QSplitter*>(samples()->parentWidget()->parentWidget());
    splitter->setSizes({0, 100});
    EVENTUALLY(!clock.isActive());
    splitter->setSizes({100, 100});
    EVENTUALLY(clock.isActive());
  }

  void onlyAnMp4IsHandedToTheDesktop() {
    showClips(20, [](PreviewIndex& index) { index.samples[1].clip_file = "1.png"; });
    const QSignalSpy spy(this, &ClipsTest::opened);
    QDesktopServices::setUrlHandler("file", this, "opened");
    user_->click("Open the chosen clip");
    QDesktopServices::unsetUrlHandler("file");
    QCOMPARE(spy.size(), 1);
    QCOMPARE(spy[0][0].toUrl().toLocalFile(), toQt(preview_folder(run_->folder(), 20) / "0.mp4"));
    QTest::keyClick(samples(), Qt::Key_Right);
    EVENTUALLY(!user_->find<QToolButton>("Open the chosen clip")->isEnabled());
  }

  void aTrajectoryScrubsOverStepAndFrame() {
    showClips(20);
    auto* current = user_->find<PictureGrid>("Current frame");
    QCOMPARE(firstGrey(current), 20 + 2);
    QTest::keyClick(user_->find<QSlider>("Denoising step"), Qt::Key_Left);
    QTest::keyClick(user_->find<QSlider>("Clip frame"), Qt::Key_Home);
    QTest::keyClick(user_->find<QSlider>("Clip frame of the trajectory"), Qt::Key_Right);
    QCOMPARE(firstGrey(current), 20 + 1 + 50);
    QVERIFY(user_->shows("Step 10 of 20") && user_->shows("Frame 5 of 5"));
    user_->chooseTab("Trajectory shows", 1);
    QCOMPARE(greysOf(user_->find<PictureGrid>("Filmstrip")), QList({170, 171, 172}));
    const auto* experts = user_->find<ExpertBand>("Experts");
    QCOMPARE(experts->accessibleDescription(), "high noise, then low noise from step 5");
    QCOMPARE(experts->frameColors(), QStringList({"accent", "third", "third"}));

    run_->addPreview(40);
    EVENTUALLY(firstGrey(current) == 40 + 100 + 1);
    QVERIFY(!experts->isVisible() && !player()->isVisible() && !user_->shows("Frame "));
  }

  void expertsArePlacedBetweenRecordedSteps() {
    PreviewIndex index{.frames = {{0}, {10}, {20}}, .experts = {{"low", 15}, {"high", 0}, {"idle", 99}}};
    const std::vector<ExpertSpan> spans = expertSpans(index);
    QCOMPARE(spans.size(), 2U);
    QCOMPARE(QList({spans[0].from, spans[0].to, spans[1].from, spans[1].to}), QList({0.0, 1.5, 1.5, 2.0}));
    index.frames.clear();
    QVERIFY(expertSpans(index).empty());
  }

  void damagedClipsStayStills() {
    showClips(10, [](PreviewIndex& index) {
      index.frame_rate = 0;
      index.samples[1].clip_strip = "absent.png";
      index.strip_rows = {0, 2, 4};
    });
    EVENTUALLY(greysOf(samples()) == QList({14, 20, 34, 44}));
    QVERIFY(player()->clock().interval() == 125 && user_->shows("None was recorded"));

    int step = 10;
    for (const int64_t frames : {int64_t{1}, int64_t{3}, int64_t{-1}, std::numeric_limits<int64_t>::max()}) {
      showClips(++step, [&](PreviewIndex& index) { index.clip_frames = frames; });
      QVERIFY(!player()->isVisible() && !player()->clock().isActive());
      QCOMPARE(firstGrey(samples()), step);
    }
  }

  void rowsAreKeptOnRequest() {
    const auto isOneRow = [this] {
      return samples()->pictureRect(3).top() == samples()->pictureRect(0).top();
    };
    showClips(10, [](PreviewIndex& index) { index.columns = 4; });
    QVERIFY(!read_json_file(preview_folder(run_->folder(), 10) / "index.json").contains("has_rows"));
    EVENTUALLY(!isOneRow());
    showClips(20, [](PreviewIndex& index) {
      index.columns = 4;
      index.has_rows = true;
      index.samples[0].caption = "A long way from home · 1 step";
      index.samples[1].caption = "A long way from home · 2 steps";
    });
    QVERIFY(isOneRow());
    QVERIFY(samples()->fittedCaption(0, 100).endsWith("… · 1 step"));
    QCOMPARE(samples()->fittedCaption(1, 100), "2 steps");
  }

  void lossIsShownByExpertAndByFrame() {
    QTest::keyClick(user_->find<QSlider>("Smoothing"), Qt::Key_Home);
    const auto* loss = user_->find<MetricPlot>("Loss");
    run_->addEvent("step", {{"step", 1}, {"metrics", {{"loss", 2}, {"loss_low", 2}}}});
    EVENTUALLY(user_->shows("low noise"));
    QVERIFY(!user_->shows("high noise") && !user_->find<QWidget>("MSE") &&
            !user_->find<QWidget>("Loss by latent frame"));
    run_->addEvent("step", {{"step", 2},
                            {"metrics", {{"loss", 8}, {"loss_high", 8}, {"mse_high", 7}}},
                            {"loss_by_frame", {1, nullptr}}});
    run_->addEvent(
        "step",
        {{"step", 3}, {"metrics", {{"loss", 1}, {"loss_low", 1}}}, {"loss_by_frame", {3, nullptr, 5}}});
    run_->addEvent("validation",
                   {{"step", 3}, {"metrics", {{"loss", 5}, {"loss_high", 6}, {"loss_low", 4}}}});
    EVENTUALLY(loss->validations() == std::vector<Curve>({{{3, 6}}, {{3, 4}}}));
    QVERIFY(loss->line(0) == Curve({{2, 8}}) && loss->line(1) == Curve({{1, 2}, {3, 1}}));
    QCOMPARE(loss->reading(), "8 · 1");
    QCOMPARE(user_->find<MetricPlot>("MSE")->reading(), "7");
    test::moveMouse(loss->canvas(), {1, 40});
    EVENTUALLY(loss->reading() == "8 · 2");

    const std::vector<LossBin>& bins = user_->find<FramePlot>("Loss by latent frame")->bins();
    QCOMPARE(bins.size(), 3U);
    QCOMPARE(QList({bins[0].sum, bins[0].count, bins[1].count, bins[2].sum}), QList({4.0, 2.0, 0.0, 5.0}));
    run_->start(2);
    EVENTUALLY(bins.size() == 2 && loss->tails().size() == 1);
  }

  void generatorAndDiscriminatorShareTheirPlots() {
    test::moveMouse(&user_->window(), {1, 700});
    run_->addEvent("step", {{"step", 1}, {"metrics", {{"loss", 3}, {"loss_generator", 3}}}});
    run_->addEvent(
        "step",
        {{"step", 2},
         {"metrics", {{"loss", 2}, {"loss_discriminator", 2}, {"logits_real", 1}, {"logits_fake", -1}}}});
    run_->addEvent("validation", {{"step", 2}, {"metrics", {{"loss", 5}}}});
    const auto* loss = user_->find<MetricPlot>("Loss");
    EVENTUALLY(loss->validations() == std::vector<Curve>({{{2, 5}}}));
    QCOMPARE(loss->reading(), "3 · 2");
    QCOMPARE(user_->find<MetricPlot>("Logits")->reading(), "1 · -1");
    QVERIFY(user_->shows("discriminator") && user_->shows("fake") && !user_->find<QWidget>("MSE"));
  }

 private:
  void showClips(int step, const std::function<void(PreviewIndex&)>& edit = {}) {
    run_->addClipPreview(step, edit);
    const auto& shown = user_->monitor().previews().shown();
    EVENTUALLY(shown && shown->mark.step == step);
  }
  PictureGrid* samples() { return user_->find<PictureGrid>("Samples"); }
  ClipPlayer* player() { return user_->monitor().findChild<ClipPlayer*>(); }

  std::optional<test::Workspace> workspace_;
  std::optional<test::WrittenRun> run_;
  std::optional<Driver> user_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::ClipsTest)
#include "clips_test.moc"
