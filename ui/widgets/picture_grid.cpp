#include "ui/widgets/picture_grid.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kPictureGap = 6;
constexpr int kRingRoom = 3;
constexpr int kUnderlineHeight = 3;
constexpr int kNarrowestCaptioned = 30;
constexpr int kNarrowestTitled = 46;
constexpr double kGainWorthABlock = 1.4;
constexpr QStringView kBeforeVariant = u" · ";

/// Repeats pixels up to the next whole multiple, then shrinks smoothly: every pixel is equally wide, and
/// sharp.
QImage crisplyScaled(const QImage& picture, const QSize& size) {
  const auto multiple = static_cast<int>(std::ceil(static_cast<double>(size.width()) / picture.width()));
  return picture.scaled(picture.size() * multiple)
      .scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

int widestTitle(const QStringList& titles) {
  int widest = 0;
  for (const QString& title : titles)
    widest = std::max(widest, QFontMetrics(smallFont()).horizontalAdvance(asOneLine(title)) + 1);
  return widest;
}

}  // namespace

PictureGrid::PictureGrid(const QString& name) {
  setAccessibleName(name);
  setFocusPolicy(Qt::StrongFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setMinimumSize(40, 40);
}

void PictureGrid::setPictures(const QList<QImage>& pictures, const QStringList& captions) {
  replacePictures(pictures);
  captions_ = captions;
  arrange();
  setCurrent(current_);
}

void PictureGrid::replacePictures(const QList<QImage>& pictures) {
  pictures_ = pictures;
  scaled_ = QList<QPixmap>(pictures.size());
  update();
}

void PictureGrid::keepColumns(int columns) {
  keptColumns_ = columns;
  arrange();
  update();
}

void PictureGrid::setUnderlines(const QStringList& colors) {
  underlines_ = colors;
  update();
}

void PictureGrid::setCurrent(int index) {
  current_ = index;
  setAccessibleDescription(
      tr("%1 of %2 %3").arg(index + 1).arg(pictures_.size()).arg(captions_.value(index)));
  update();
}

void PictureGrid::arrange() {
  const auto count = static_cast<int>(pictures_.size());
  QSize shape(1, 1);
  for (const QImage& picture : pictures_) shape = shape.expandedTo(picture.size());
  const QSize room = size() + QSize(1, 1) * (kPictureGap - 2 * kRingRoom);
  const auto fit = [&] {
    double best = -1;
    for (int columns = 1; columns <= count; ++columns) {
      if (keptColumns_ > 0 && columns != std::min(keptColumns_, count)) continue;
      const int rows = (count + columns - 1) / columns;
      const QSize most(room.width() / columns - kPictureGap,
                       room.height() / rows - kPictureGap - captionHeight_);
      const QSize cell = shape.scaled(most.expandedTo({1, 1}), Qt::KeepAspectRatio).expandedTo({1, 1});
      const double merit =
          cell.width() * (count % columns == 0 ? 1.15 : 1.0);  // full rows are worth a little
      if (merit <= best) continue;
      best = merit;
      columns_ = columns;
      cell_ = cell;
    }
  };
  captionHeight_ = captions_.join("").isEmpty() ? 0 : QFontMetrics(smallFont()).height();
  fit();
  const int captionedWidth = cell_.width();
  if (cell_.width() < kNarrowestCaptioned && std::exchange(captionHeight_, 0) > 0) fit();

  // Spare width widens the gaps a little, which gives captions room. Kept rows are told apart by theirs.
  int mostSpare = captionHeight_ + 4;
  if (keptColumns_ > 0 && captionHeight_ > 0)
    mostSpare = std::max(mostSpare, widestTitle(captions_) - cell_.width());
  const int rows = (count + columns_ - 1) / columns_;
  const int spare = std::clamp(room.width() / columns_ - cell_.width() - kPictureGap, 0, mostSpare);
  pitch_ = cell_ + QSize(kPictureGap + spare, kPictureGap + captionHeight_);
  origin_ = {(width() - columns_ * pitch_.width() + kPictureGap + spare) / 2,
             (height() - rows * pitch_.height() + kPictureGap) / 2};
  rowsInBlock_ = std::max(rows, 1);
  arrangeAsTableIfLarger(shape, captionedWidth);
}

void PictureGrid::arrangeAsTableIfLarger(const QSize& shape, int widthToBeat) {
  columnTitles_.clear();
  rowTitles_.clear();
  if (keptColumns_ == 0 || captions_.isEmpty() || captions_.size() != pictures_.size()) return;
  QStringList variants;
  QStringList subjects;
  for (int index = 0; index < captions_.size(); ++index) {
    const qsizetype cut = captions_[index].lastIndexOf(kBeforeVariant);
    if (index < columns_) variants << captions_[index].mid(cut + kBeforeVariant.size());
    if (index % columns_ == 0) subjects << captions_[index].left(cut);
    if (captions_[index] != subjects.last() + kBeforeVariant.toString() + variants[index % columns_]) return;
  }
  const auto rows = static_cast<int>(subjects.size());
  const QSize gap(kPictureGap, kPictureGap);
  const QSize titles(std::min(widestTitle(subjects), width() / 4) + 2 * kPictureGap,
                     QFontMetrics(smallFont()).height());
  double least = widthToBeat;
  for (int blocks = 1; blocks <= rows; ++blocks) {
    const int rowsInBlock = (rows + blocks - 1) / blocks;
    const QSize most((width() / blocks - titles.width()) / columns_,
                     (height() - titles.height()) / rowsInBlock);
    const QSize cell = shape.scaled((most - gap).expandedTo({1, 1}), Qt::KeepAspectRatio).expandedTo({1, 1});
    if (blocks > 1 && most.width() < kNarrowestTitled) break;
    if (cell.width() <= least) continue;
    least = kGainWorthABlock * cell.width();
    columnTitles_ = variants;
    rowTitles_ = subjects;
    rowTitleWidth_ = titles.width();
    rowsInBlock_ = rowsInBlock;
    captionHeight_ = 0;
    cell_ = cell;
    pitch_ = (cell + gap).expandedTo({std::min(widestTitle(variants) + kPictureGap, most.width()), 0});
    blockWidth_ = titles.width() + columns_ * pitch_.width();
    const int usedWidth = (rows + rowsInBlock - 1) / rowsInBlock * blockWidth_;
    origin_ = {(width() - usedWidth) / 2 + titles.width(),
               (height() + titles.height() - rowsInBlock * pitch_.height() + kPictureGap) / 2};
  }
}

void PictureGrid::paintTitles(QPainter& painter) const {
  const QFontMetrics metrics(smallFont());
  const auto paint = [&](const QString& title, const QRect& place, Qt::Alignment alignment, bool isCurrent) {
    painter.setPen(themeColor(isCurrent && focusPolicy() != Qt::NoFocus ? "text" : "muted"));
    painter.drawText(place, static_cast<int>(alignment) | Qt::TextSingleLine | Qt::TextDontClip,
                     metrics.elidedText(asOneLine(title), Qt::ElideRight, place.width()));
  };
  for (int row = 0; row < rowTitles_.size(); ++row) {
    const QRect first = pictureRect(row * columns_);
    paint(rowTitles_[row],
          {first.left() - rowTitleWidth_ + kPictureGap, first.top(), rowTitleWidth_ - 2 * kPictureGap,
           first.height()},
          Qt::AlignRight | Qt::AlignVCenter, row == current_ / columns_);
    for (int column = 0; row % rowsInBlock_ == 0 && column < columnTitles_.size(); ++column) {
      const QPoint above =
          pictureRect(row * columns_ + column).topLeft() - QPoint(0, metrics.height() + kRingRoom);
      paint(columnTitles_[column], {above, QSize(pitch_.width() - kRingRoom, metrics.height())},
            Qt::AlignLeft, column == current_ % columns_);
    }
  }
}

QRect PictureGrid::pictureRect(int index) const {
  const int row = index / columns_;
  return {origin_ + QPoint(index % columns_ * pitch_.width() + row / rowsInBlock_ * blockWidth_,
                           row % rowsInBlock_ * pitch_.height()),
          cell_};
}

QString PictureGrid::fittedCaption(int index, int width) const {
  const QFontMetrics metrics(smallFont());
  const auto elided = [&](const QString& text, int room) {
    return metrics.elidedText(asOneLine(text), Qt::ElideRight, room);
  };
  const QString caption = captions_.value(index);
  const QString separator = kBeforeVariant.toString();
  const qsizetype cut = keptColumns_ > 0 ? caption.lastIndexOf(separator) : -1;
  if (cut < 0) return elided(caption, width);
  // "Bag · 2 steps": a kept row names its subject once, and what differs is the last to be cut short.
  const QString subject = caption.left(cut);
  const QString variant = elided(caption.mid(cut + separator.size()), width);
  const bool isNamed = index % columns_ > 0 && captions_[index - 1].startsWith(subject + separator);
  const QString start =
      isNamed ? QString() : elided(subject, width - metrics.horizontalAdvance(separator + variant));
  return start.isEmpty() ? variant : start + separator + variant;
}

void PictureGrid::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setFont(smallFont());
  painter.setRenderHint(QPainter::Antialiasing);
  paintTitles(painter);
  const double ratio = devicePixelRatioF();
  for (int index = 0; index < pictures_.size(); ++index) {
    const QRect cell = pictureRect(index);
    const bool isCurrent = index == current_ && focusPolicy() != Qt::NoFocus;
    painter.setPen(themeColor(isCurrent ? "text" : "muted"));
    if (const QImage& picture = pictures_[index]; picture.isNull()) {
      painter.fillRect(cell, themeColor("grid"));
      painter.drawText(cell, Qt::AlignCenter, "?");
    } else {
      const QSize size = picture.size().scaled(cell_ * ratio, Qt::KeepAspectRatio).expandedTo({1, 1});
      if (scaled_[index].size() != size) scaled_[index] = QPixmap::fromImage(crisplyScaled(picture, size));
      scaled_[index].setDevicePixelRatio(ratio);
      const QSize slack = (cell_ - size / ratio) / 2;
      painter.drawPixmap(cell.topLeft() + QPoint(slack.width(), slack.height()), scaled_[index]);
    }
    if (const QString color = underlines_.value(index); !color.isEmpty()) {
      const QRect bar = cell.adjusted(0, cell.height() - kUnderlineHeight, 0, 0);
      painter.fillRect(bar.adjusted(0, -1, 0, 0), themeColor("surface"));
      painter.fillRect(bar, themeColor(color));
    }
    if (captionHeight_ > 0) {
      const int overhang = (pitch_.width() - cell.width()) / 2 - 1;
      const QRect line =
          QRect(cell.left() - overhang, cell.bottom() + 4, cell.width() + 2 * overhang, captionHeight_) &
          rect();
      painter.drawText(line, Qt::AlignHCenter | Qt::TextSingleLine | Qt::TextDontClip,
                       fittedCaption(index, line.width()));
    }
    if (isCurrent) {
      painter.setPen(QPen(themeColor(hasFocus() ? "accent" : "accentHover"), hasFocus() ? 2.5 : 2));
      painter.drawRoundedRect(cell.adjusted(-2, -2, 2, 2), 2, 2);
    }
  }
}

void PictureGrid::resizeEvent(QResizeEvent* /*event*/) {
  arrange();
}

int PictureGrid::indexAt(const QPoint& position) const {
  for (int index = 0; index < pictures_.size(); ++index) {
    if (pictureRect(index).adjusted(-3, -3, 3, 3 + captionHeight_).contains(position)) return index;
  }
  return -1;
}

void PictureGrid::choose(int index) {
  if (index < 0 || index >= pictures_.size() || index == current_) return;
  setCurrent(index);
  emit chosen(index);
}

void PictureGrid::mousePressEvent(QMouseEvent* event) {
  choose(indexAt(event->pos()));
}

void PictureGrid::mouseMoveEvent(QMouseEvent* event) {
  choose(indexAt(event->pos()));  // only sent while a button is down
}

void PictureGrid::keyPressEvent(QKeyEvent* event) {
  const QHash<int, int> targets = {{Qt::Key_Left, current_ - 1},
                                   {Qt::Key_Right, current_ + 1},
                                   {Qt::Key_Up, current_ - columns_},
                                   {Qt::Key_Down, current_ + columns_},
                                   {Qt::Key_Home, 0},
                                   {Qt::Key_End, static_cast<int>(pictures_.size()) - 1}};
  event->setAccepted(targets.contains(event->key()));
  choose(targets.value(event->key(), -1));
}

bool PictureGrid::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int index = indexAt(help->pos());
  const bool isUnreadable = index >= 0 && pictures_[index].isNull();
  QToolTip::showText(help->globalPos(),
                     plainToolTip(isUnreadable ? tr("This picture cannot be read.") : captions_.value(index)),
                     this);
  return true;
}

}  // namespace calotype::ui
