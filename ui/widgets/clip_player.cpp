#include "ui/widgets/clip_player.h"

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr double kRateIfUnknown = 8;
constexpr double kSlowestRate = 0.1;
constexpr double kFastestRate = 60;

}  // namespace

ClipPlayer::ClipPlayer()
    : play_(makeIconButton({}, {})), slider_(makeSlider(tr("Clip frame"))), position_(makeLabel({}, "help")) {
  position_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  slider_->setPageStep(4);
  setLayout(makeRow({play_, slider_, position_}, 6));
  clock_.setTimerType(Qt::PreciseTimer);

  connect(&clock_, &QTimer::timeout, this, &ClipPlayer::advance);
  connect(play_, &QToolButton::clicked, this, &ClipPlayer::toggle);
  connect(slider_, &QSlider::sliderPressed, this, [this] { setPlaying(false); });
  connect(slider_, &QSlider::actionTriggered, this, [this] { setPlaying(false); });
  connect(slider_, &QSlider::valueChanged, this, &ClipPlayer::showPosition);
  connect(slider_, &QSlider::valueChanged, this, &ClipPlayer::frameChanged);
  setPlaying(true);
}

void ClipPlayer::setClip(int frames, double frameRate) {
  setVisible(frames > 1);
  if (frames <= 1) return;
  const double rate = frameRate > 0 ? std::clamp(frameRate, kSlowestRate, kFastestRate) : kRateIfUnknown;
  clock_.setInterval(qRound(1000 / rate));
  slider_->setMaximum(frames - 1);
  // As wide as the longest, or the slider would move under the mouse.
  position_->ensurePolished();
  position_->setFixedWidth(position_->fontMetrics().horizontalAdvance(frameText(frames - 1, frames)) + 8);
  showPosition();
}

void ClipPlayer::setPlaying(bool playing) {
  isPlaying_ = playing;
  playing&& isVisible() ? clock_.start() : clock_.stop();
  play_->setIcon(themeIcon(playing ? "pause" : "play"));
  play_->setAccessibleName(playing ? tr("Pause the clips") : tr("Play the clips"));
  play_->setToolTip(tr("%1 (Space)").arg(play_->accessibleName()));
}

void ClipPlayer::advance() {
  // A splitter that collapses a panel does not hide it.
  if (visibleRegion().isEmpty()) {
    clock_.stop();
  } else {
    slider_->setValue((frame() + 1) % (slider_->maximum() + 1));
  }
}

void ClipPlayer::showPosition() {
  position_->setText(frameText(frame(), slider_->maximum() + 1));
}

/// Being painted is the one sign of coming back into sight, however it was lost.
void ClipPlayer::paintEvent(QPaintEvent* /*event*/) {
  if (isPlaying_ && !clock_.isActive()) clock_.start();
}

void ClipPlayer::hideEvent(QHideEvent* /*event*/) {
  clock_.stop();
}

}  // namespace calotype::ui
