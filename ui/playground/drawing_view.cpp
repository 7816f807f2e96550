#include "ui/playground/drawing_view.h"

#include <cmath>

#include "ui/models/background.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr double kMostClipPixels = 32e6;
/// The place of the finished picture, after every step.
constexpr int kFinishedPlace = std::numeric_limits<int>::max();

}  // namespace

DrawingView::DrawingView(const QList<QAction*>& tools)
    : caption_(new ElidedLabel("heading")),
      details_(new ElidedLabel("help")),
      kind_(makeSegments(tr("Steps show"), {tr("State"), tr("Estimate")})),
      picture_(new PictureGrid(tr("Drawing"))),
      empty_(new EmptyState("picture")),
      progress_(named(new QProgressBar, tr("Steps done"))),
      slider_(makeSlider(tr("Denoising step"))),
      position_(makeLabel({}, "help")),
      player_(new ClipPlayer) {
  setProperty("role", "card");
  kind_->setTabToolTip(0, tr("The noisy picture that the sampler holds"));
  kind_->setTabToolTip(1, tr("What the model expects the clean picture to be"));
  kind_->setCurrentIndex(1);
  picture_->setFocusPolicy(Qt::NoFocus);
  progress_->setTextVisible(false);
  slider_->setPageStep(4);
  position_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  position_->ensurePolished();
  // As wide as it gets, or the slider would move under the mouse.
  position_->setMinimumWidth(
      position_->fontMetrics().horizontalAdvance(tr("Step 100 of 100 · noise 100% · high")));

  QHBoxLayout* top = makeRow({}, 6);
  top->addLayout(makeColumn({caption_, details_}, 1), 1);
  for (QAction* tool : tools) top->addWidget(makeButton(tool, "flat"));
  header_ = makeHolder(top);
  QHBoxLayout* steps = makeRow({kind_, position_});
  steps->insertWidget(1, slider_, 1);
  steps->insertWidget(2, progress_, 1);
  scrubber_ = makeHolder(steps);
  QVBoxLayout* column = makeColumn({header_, player_, scrubber_}, 6);
  column->insertWidget(1, picture_, 1);
  column->insertWidget(2, empty_, 1);
  column->setContentsMargins(12, 8, 12, 8);
  setLayout(column);

  connect(slider_, &QSlider::valueChanged, this, [this](int at) {
    wantedStep_ = at == slider_->maximum() ? -1 : places().at(at);
    showPlace();
  });
  connect(kind_, &QTabBar::currentChanged, this, &DrawingView::showPlace);
  connect(player_, &ClipPlayer::frameChanged, this, &DrawingView::showFrame);
}

QString DrawingView::watched() const {
  return kind_->currentIndex() == 0 ? "state" : "estimate";
}

void DrawingView::present(const Drawing& drawing) {
  if (!drawing_ || drawing_->id != drawing.id) wantedStep_ = -1;
  drawing_ = drawing;
  caption_->setText(drawing.caption);
  details_->setText(drawing.details.isEmpty() ? drawing.model.title
                                              : drawing.model.title + " · " + drawing.details);
  header_->show();
  scrubber_->setVisible(!drawing.isFinished() || drawing.stepCount > 0);
  slider_->setVisible(drawing.isFinished());
  progress_->setVisible(!drawing.isFinished());
  progress_->setRange(0, std::max(1, drawing.stepCount));
  progress_->setValue(drawing.stepsDone);
  empty_->setText(tr("Drawing…"), tr("Esc cancels."));
  showPlace();
}

void DrawingView::presentNothing(const QString& title, const QString& advice) {
  drawing_.reset();
  wanted_ = shown_ = {};
  frames_.clear();
  empty_->setText(title, advice);
  for (QWidget* part : std::initializer_list<QWidget*>{header_, picture_, player_, scrubber_}) part->hide();
  empty_->show();
}

std::vector<int> DrawingView::places() const {
  std::vector<int> places;
  places.reserve(drawing_->steps.size() + 1);
  for (const auto& [done, step] : drawing_->steps) places.push_back(done);
  if (drawing_->isFinished()) places.push_back(kFinishedPlace);
  return places;
}

void DrawingView::showPlace() {
  if (!drawing_) return;
  const std::vector<int> all = places();
  const int last = static_cast<int>(all.size()) - 1;
  const int at =
      wantedStep_ < 0 ? last : static_cast<int>(std::ranges::lower_bound(all, wantedStep_) - all.begin());
  const QSignalBlocker quiet(slider_);
  slider_->setRange(0, std::max(0, last));
  slider_->setValue(at);

  const auto stepText = [this](int done) { return tr("Step %1 of %2").arg(done).arg(drawing_->stepCount); };
  QStringList words;
  if (at < 0) {
    wanted_ = {};
  } else if (all[at] == kFinishedPlace) {
    wanted_ = {drawing_->files};
    words << tr("Finished");
  } else {
    const DrawnStep& step = drawing_->steps.at(all[at]);
    const bool showsState = step.estimate.isEmpty() || (watched() == "state" && !step.state.isEmpty());
    wanted_ = {{showsState ? step.state : step.estimate}, step.rows};
    words << stepText(all[at]);
    // A step may have only one of its two pictures.
    words << (showsState == (watched() == "state") ? tr("noise %1%").arg(qRound(100 * step.noiseLevel))
              : showsState                         ? tr("state only")
                                                   : tr("estimate only"));
    if (!step.expert.isEmpty()) words << step.expert;
  }
  if (!drawing_->isFinished())
    words = QStringList{drawing_->stepCount > 0 ? stepText(drawing_->stepsDone) : tr("Starting…")};
  position_->setText(words.join(" · "));
  picture_->setVisible(at >= 0);
  empty_->setVisible(at < 0);
  player_->setClip(static_cast<int>(drawing_->files.size()), drawing_->frameRate);
  load();
}

QList<QImage> DrawingView::framesOf(const Source& source) {
  QList<QImage> frames;
  for (const QString& file : source.files) {
    const QImage picture(file);
    const double pixels = 1.0 * picture.width() * picture.height() * static_cast<double>(source.files.size());
    if (const int height = picture.height() / source.rows; source.rows > 1) {
      for (int row = 0; row < source.rows; ++row)
        frames << picture.copy(0, row * height, picture.width(), height);
    } else if (pixels > kMostClipPixels) {
      frames << picture.scaled(picture.size() * std::sqrt(kMostClipPixels / pixels), Qt::KeepAspectRatio,
                               Qt::SmoothTransformation);
    } else {
      frames << picture;
    }
  }
  return frames;
}

/// One at a time, so that places which were passed over are never read.
void DrawingView::load() {
  if (wanted_.files.isEmpty()) {
    shown_ = {};
    frames_.clear();
    picture_->setPictures({});
  }
  if (isLoading_ || wanted_ == shown_) return;
  isLoading_ = true;
  const auto arrive = [this, source = wanted_](QList<QImage> frames) {
    isLoading_ = false;
    shown_ = source;
    frames_ = std::move(frames);
    showFrame();
    load();
  };
  inBackground(
      this, [source = wanted_] { return framesOf(source); }, arrive,
      [arrive](const QString&) { arrive({QImage()}); });
}

void DrawingView::showFrame() {
  if (!drawing_ || frames_.isEmpty()) return;
  // A step keeps a few evenly spread frames. Until the clip is finished, the middle one stands for it.
  const qsizetype length = drawing_->files.size();
  const qsizetype last = frames_.size() - 1;
  const qsizetype frame = length > 1 ? (player_->frame() * last + (length - 1) / 2) / (length - 1) : last / 2;
  picture_->setPictures({frames_.value(frame)});
}

}  // namespace calotype::ui
