#include "ui/widgets/samples_panel.h"

#include <QDesktopServices>
#include <QKeyEvent>
#include <QUrl>

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {

SamplesPanel::SamplesPanel(PreviewModel* previews)
    : previews_(previews),
      heading_(makeLabel(tr("Samples"), "heading")),
      details_(new ElidedLabel("muted")),
      slider_(makeSlider(tr("Training step"))),
      step_(makeLabel()),
      newest_(makeButton(tr("Newest"), themeIcon("newest"), "flat")),
      scrubber_(new QWidget),
      grid_(new PictureGrid(tr("Samples"))),
      player_(new ClipPlayer),
      open_(makeIconButton(tr("Open the chosen clip"), themeIcon("open"))),
      empty_(new EmptyState("picture")) {
  setProperty("role", "card");
  details_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  newest_->setCheckable(true);
  newest_->setToolTip(tr("Follow the newest preview"));
  slider_->setPageStep(5);
  scrubber_->setLayout(makeRow({step_, slider_, newest_}));
  QHBoxLayout* header = makeRow({heading_});
  header->addWidget(details_, 1);
  QVBoxLayout* column = makeColumn({scrubber_}, 5);
  column->setContentsMargins(11, 9, 11, 9);
  column->insertLayout(0, header);
  column->addWidget(grid_, 1);
  column->addWidget(player_);
  column->addWidget(empty_, 1);
  setLayout(column);
  player_->layout()->addWidget(open_);
  open_->setToolTip(tr("Open the chosen clip in a video player, at full size"));

  connect(slider_, &QSlider::valueChanged, previews, &PreviewModel::setPosition);
  connect(newest_, &QPushButton::clicked, this, [this] { previews_->setPosition(slider_->maximum()); });
  connect(grid_, &PictureGrid::chosen, previews, &PreviewModel::setSample);
  connect(player_, &ClipPlayer::frameChanged, this, [this](int frame) {
    if (const auto& preview = previews_->shown()) grid_->replacePictures(preview->picturesAt(frame));
  });
  connect(open_, &QToolButton::clicked, this, [this] {
    if (const auto& preview = previews_->shown(); preview && preview->clipFile)
      QDesktopServices::openUrl(QUrl::fromLocalFile(toQt(*preview->clipFile)));
  });
  connect(previews, &PreviewModel::positionChanged, this, &SamplesPanel::showPosition);
  connect(previews, &PreviewModel::shownChanged, this, &SamplesPanel::showPreview);
  showPosition();
  showPreview();
}

void SamplesPanel::setOutlook(Outlook outlook) {
  if (std::exchange(outlook_, outlook) != outlook) showPreview();
}

void SamplesPanel::followOutlook(const RunWatcher* watcher) {
  const auto advise = [this, watcher] {
    using enum Outlook;
    if (!watcher->isCaughtUp()) return setOutlook(Reading);
    const RunState state = watcher->status()->state;
    setOutlook(state == RunState::Queued ? Waiting : is_alive(state) ? Running : Ended);
  };
  for (const auto signal : {&RunWatcher::restarted, &RunWatcher::statusChanged, &RunWatcher::historyChanged})
    connect(watcher, signal, this, advise);
  advise();
}

void SamplesPanel::replaceHeader(QWidget* header) {
  heading_->hide();
  details_->hide();
  qobject_cast<QBoxLayout*>(layout())->insertWidget(0, header);
}

void SamplesPanel::keyPressEvent(QKeyEvent* event) {
  event->setAccepted(event->key() == Qt::Key_Space && player_->isVisible());
  if (event->isAccepted() && !event->isAutoRepeat()) player_->toggle();
}

void SamplesPanel::showPosition() {
  const std::vector<PreviewMark>& marks = previews_->marks();
  scrubber_->setVisible(!marks.empty());
  if (marks.empty()) return;
  const QSignalBlocker quiet(slider_);
  slider_->setRange(0, static_cast<int>(marks.size()) - 1);
  slider_->setValue(previews_->position());
  slider_->setEnabled(marks.size() > 1);
  newest_->setChecked(previews_->isFollowing());
  // As wide as the longest, or the slider would move under the mouse.
  step_->setFixedWidth(
      step_->fontMetrics().horizontalAdvance(tr("Step %1").arg(formatCount(marks.back().step))) + 10);
  step_->setText(tr("Step %1").arg(formatCount(marks[previews_->position()].step)));
}

void SamplesPanel::showPreview() {
  const std::optional<Preview>& preview = previews_->shown();
  const bool hasPictures = preview && !preview->pictures.isEmpty();
  grid_->setVisible(hasPictures);
  empty_->setVisible(!hasPictures);
  player_->setClip(preview ? preview->clipFrames() : 0, preview ? preview->index.frame_rate : 0);
  if (!hasPictures) {
    grid_->setPictures({});
    details_->clear();
    if (preview) {
      empty_->setText(tr("This preview cannot be read"),
                      tr("Its folder was removed or damaged. Try another step."));
    } else if (outlook_ == Outlook::Reading || !previews_->marks().empty()) {
      empty_->setText(tr("Reading the run…"), {});
    } else if (outlook_ == Outlook::Waiting) {
      empty_->setText(tr("No samples yet"), tr("The run has yet to start."));
    } else if (outlook_ == Outlook::Running) {
      empty_->setText(tr("No samples yet"),
                      tr("They come at the interval that the config sets. Preview now draws some at once."));
    } else {
      empty_->setText(tr("No samples"), tr("This run drew no previews."));
    }
    return;
  }
  QStringList captions;
  for (const PreviewSample& sample : preview->index.samples) captions << toQt(sample.caption);
  const int64_t columns = std::clamp<int64_t>(preview->index.columns, 0, captions.size());
  grid_->keepColumns(preview->index.has_rows ? static_cast<int>(columns) : 0);
  grid_->setPictures(preview->picturesAt(player_->frame()), captions);
  open_->setEnabled(preview->clipFile.has_value());
  grid_->setCurrent(preview->sample);
  details_->setText(tr("%1 weights · seed %2")
                        .arg(preview->index.weights == "ema" ? tr("averaged") : tr("live"))
                        .arg(preview->index.seed));
}

}  // namespace calotype::ui
