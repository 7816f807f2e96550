#include "ui/widgets/trajectory_row.h"

namespace calotype::ui {

TrajectoryRow::TrajectoryRow(const QString& frame, const QString& strip, const QString& still)
    : title_(new ElidedLabel("help")),
      stillTitle_(new ElidedLabel("help")),
      frame_(new PictureGrid(frame)),
      strip_(new PictureGrid(strip)),
      still_(new PictureGrid(still)),
      header_(new QWidget),
      pictures_(makeRow({}, 4)) {
  frame_->setFocusPolicy(Qt::NoFocus);
  still_->setFocusPolicy(Qt::NoFocus);
  title_->setAlignment(Qt::AlignCenter);
  stillTitle_->setAlignment(Qt::AlignCenter);
  // The same stretches put each label over its picture, and the two rows' frames over each other.
  QHBoxLayout* header = makeRow({}, 0);
  header->addWidget(title_, 1);
  header->addStretch(2);
  header->addWidget(stillTitle_, 1);
  header->setContentsMargins(0, 4, 0, 0);
  header_->setLayout(header);
  pictures_->addWidget(frame_, 1);
  pictures_->addWidget(strip_);
  pictures_->addWidget(still_, 1);
  QVBoxLayout* column = makeColumn({header_}, 0);
  column->addLayout(pictures_, 1);
  setLayout(column);
  connect(strip_, &PictureGrid::chosen, this, &TrajectoryRow::chosen);
}

void TrajectoryRow::present(const Content& content) {
  const bool isLabelled = !content.title.isEmpty();
  header_->setVisible(isLabelled);
  still_->setVisible(isLabelled);
  pictures_->setStretchFactor(strip_, isLabelled || content.isClip ? 2 : 3);
  title_->setText(content.title);
  stillTitle_->setText(content.still ? content.stillTitle : QString());
  stillTitle_->setToolTip(content.still ? content.stillHelp : QString());
  still_->setPictures(content.still ? QList{*content.still} : QList<QImage>());
  strip_->setPictures(content.frames);
  strip_->setUnderlines(content.underlines);
  if (content.frames.isEmpty()) frame_->setPictures({content.finished});
}

void TrajectoryRow::showFrame(int frame) {
  if (frame >= strip_->pictures().size()) return;
  strip_->setCurrent(frame);
  frame_->setPictures({strip_->pictures()[frame]});
}

}  // namespace calotype::ui
