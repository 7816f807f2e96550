#include "ui/widgets/trajectory_panel.h"

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {

TrajectoryPanel::TrajectoryPanel(PreviewModel* previews)
    : previews_(previews),
      caption_(new ElidedLabel("muted")),
      kind_(makeSegments(tr("Trajectory shows"), {tr("State"), tr("Estimate")})),
      frame_(new PictureGrid(tr("Current frame"))),
      strip_(new PictureGrid(tr("Filmstrip"))),
      play_(makeIconButton(tr("Play"), themeIcon("play"))),
      slider_(makeSlider(tr("Denoising step"))),
      position_(makeLabel({}, "help")),
      body_(new QWidget),
      empty_(new EmptyState("film")) {
  setProperty("role", "card");
  kind_->setTabToolTip(0, tr("The noisy picture that the sampler holds"));
  kind_->setTabToolTip(1, tr("What the model expects the clean picture to be"));
  frame_->setFocusPolicy(Qt::NoFocus);
  position_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  slider_->setRange(0, 0);
  slider_->setPageStep(1);

  QHBoxLayout* pictures = makeRow({}, 4);
  pictures->addWidget(frame_, 1);
  pictures->addWidget(strip_, 3);
  QVBoxLayout* body = makeColumn({}, 2);
  body->addLayout(pictures, 1);
  body->addLayout(makeRow({play_, slider_, position_}, 6));
  body_->setLayout(body);
  QHBoxLayout* header = makeRow({makeLabel(tr("Trajectory"), "heading"), kind_});
  header->insertWidget(1, caption_, 1);
  QVBoxLayout* column = makeColumn({}, 4);
  column->setContentsMargins(11, 6, 9, 5);
  column->addLayout(header);
  column->addWidget(body_, 1);
  column->addWidget(empty_, 1);
  setLayout(column);

  timer_.setInterval(160);
  connect(&timer_, &QTimer::timeout, this, &TrajectoryPanel::advance);
  connect(play_, &QToolButton::clicked, this, [this] { setPlaying(!timer_.isActive()); });
  connect(slider_, &QSlider::valueChanged, this, &TrajectoryPanel::showFrame);
  connect(slider_, &QSlider::sliderPressed, this, [this] { setPlaying(false); });
  connect(strip_, &PictureGrid::chosen, this, [this](int frame) {
    setPlaying(false);
    slider_->setValue(frame);
  });
  connect(kind_, &QTabBar::currentChanged, this, &TrajectoryPanel::showTrajectory);
  connect(previews, &PreviewModel::shownChanged, this, &TrajectoryPanel::showTrajectory);
  showTrajectory();
}

void TrajectoryPanel::showTrajectory() {
  const Preview preview = previews_->shown().value_or(Preview{});
  const QList<QImage>& frames = kind_->currentIndex() == 0 ? preview.states : preview.estimates;
  const bool hasSample = preview.sample < std::ssize(preview.index.samples);
  caption_->setText(hasSample ? toQt(preview.index.samples[preview.sample].caption) : QString());
  body_->setVisible(!frames.isEmpty());
  empty_->setVisible(frames.isEmpty());
  kind_->setEnabled(!preview.states.isEmpty() || !preview.estimates.isEmpty());
  empty_->setText(hasSample ? tr("None was recorded") : tr("No sample to follow"),
                  hasSample ? tr("preview.trajectory_frames says how many frames a preview keeps.")
                            : tr("Once there are samples, choose one to see it come out of the noise."));
  strip_->setPictures(frames);
  if (frames.isEmpty()) {
    setPlaying(false);
    return;
  }
  const bool wasAtEnd = slider_->value() == slider_->maximum();
  slider_->setMaximum(static_cast<int>(frames.size()) - 1);
  if (wasAtEnd) slider_->setValue(slider_->maximum());
  showFrame();
}

void TrajectoryPanel::showFrame() {
  const int at = slider_->value();
  if (at >= strip_->pictures().size()) return;
  const std::vector<TrajectoryFrame>& frames = previews_->shown()->index.frames;
  const auto describe = [&](int64_t step, double noise) {
    return tr("Step %1 of %2 · noise %3").arg(step).arg(frames.back().step).arg(noise, 0, 'f', 2);
  };
  strip_->setCurrent(at);
  frame_->setPictures({strip_->pictures()[at]});
  position_->setFixedWidth(position_->fontMetrics().horizontalAdvance(describe(frames.back().step, 0)) + 8);
  position_->setText(describe(frames[at].step, frames[at].noise_level));
}

void TrajectoryPanel::setPlaying(bool playing) {
  if (playing && slider_->value() == slider_->maximum()) slider_->setValue(0);
  playing ? timer_.start() : timer_.stop();
  play_->setIcon(themeIcon(playing ? "pause" : "play"));
  play_->setToolTip(playing ? tr("Stop playing") : tr("Play"));
  play_->setAccessibleName(play_->toolTip());
}

void TrajectoryPanel::advance() {
  slider_->setValue(slider_->value() + 1);
  if (slider_->value() == slider_->maximum()) setPlaying(false);
}

}  // namespace calotype::ui
