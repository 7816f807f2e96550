#include "ui/compare/pair_canvas.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kPairMargin = 5;
constexpr int kWipeHandle = 11;

}  // namespace

PairCanvas::PairCanvas(const QString& name, Mode mode, const CompareModel* model, Lens* lens)
    : mode_(mode), model_(model), lens_(lens) {
  setAccessibleName(name);
  setFocusPolicy(Qt::StrongFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setMinimumSize(80, 80);
  connect(lens, &Lens::changed, this, qOverload<>(&QWidget::update));
  connect(model, &CompareModel::dataChanged, this, qOverload<>(&QWidget::update));
}

void PairCanvas::setPair(int row, int left, int right) {
  row_ = row;
  columns_ = {left, right};
  update();
}

void PairCanvas::setWipe(double share) {
  wipe_ = share;
  update();
}

void PairCanvas::setGain(int gain) {
  gain_ = gain;
  update();
}

QRect PairCanvas::pictureRect(int side) const {
  const bool isShared = mode_ != Mode::SideBySide;
  const CellPictures* cell = cellOf(isShared ? 0 : side);
  if (cell == nullptr) return {};
  const QRect room = isShared ? rect() : QRect(side * width() / 2, 0, width() / 2, height());
  QRect place = Lens::placeOf(cell->frames[0].size(), room - (QMargins() + kPairMargin));
  if (!isShared)
    side == 0 ? place.moveRight(room.right() - kPairMargin) : place.moveLeft(room.left() + kPairMargin);
  return place;
}

bool PairCanvas::event(QEvent* event) {
  const auto placeAt = [this](QPoint at) { return pictureRect(at.x() < width() / 2 ? 0 : 1); };
  return dragWipe(event) || lens_->steer(event, placeAt) || QWidget::event(event);
}

/// Zoomed in, only a drag that starts on the wipe's edge moves it. The arrow keys always do.
bool PairCanvas::dragWipe(const QEvent* event) {
  constexpr double kKeyStep = 0.05;
  const bool isPress = event->type() == QEvent::MouseButtonPress;
  if (mode_ != Mode::Wipe) return false;
  if (event->type() == QEvent::KeyPress) {
    const auto* key = static_cast<const QKeyEvent*>(event);
    const int way = int{key->key() == Qt::Key_Right} - int{key->key() == Qt::Key_Left};
    if (way == 0 || key->modifiers().testFlag(Qt::ShiftModifier)) return false;
    emit wiped(std::clamp(wipe_ + way * kKeyStep, 0.0, 1.0));
    return true;
  }
  if ((!isPress && event->type() != QEvent::MouseMove) || pictureRect().isEmpty()) return false;
  const QRect place = pictureRect();
  const double share =
      (static_cast<const QMouseEvent*>(event)->position().x() - place.left()) / place.width();
  if (isPress) isWiping_ = lens_->zoom() == 1 || std::abs(share - wipe_) * place.width() <= kWipeHandle;
  if (isWiping_) emit wiped(std::clamp(share, 0.0, 1.0));
  return isWiping_;
}

void PairCanvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  for (const int side : {0, 1}) {
    if (cellOf(side) != nullptr) continue;
    painter.setPen(themeColor("muted"));
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                     model_->index(row_, columns_.at(side)).data().toString());
    differenceKey_ = {};
    emit measured(-1);
    return;
  }
  const QImage left = cellOf(0)->at(lens_->moment());
  const QImage right = cellOf(1)->at(lens_->moment());
  if (mode_ == Mode::Wipe) paintWipe(painter, left, right);
  if (mode_ == Mode::Difference) lens_->paint(painter, differenceOf(left, right), pictureRect());
  if (mode_ == Mode::SideBySide) {
    lens_->paint(painter, left, pictureRect(0));
    lens_->paint(painter, right, pictureRect(1));
  }
  if (!hasFocus()) return;
  painter.setPen(QPen(themeColor("accent"), 1));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(QRectF(pictureRect(0) | pictureRect(1)).adjusted(-2.5, -2.5, 2.5, 2.5));
}

void PairCanvas::paintWipe(QPainter& painter, const QImage& left, const QImage& right) const {
  const QRect place = pictureRect();
  const int edge = place.left() + qRound(wipe_ * place.width());
  lens_->paint(painter, right, place);
  painter.setClipRect(0, 0, edge, height());
  lens_->paint(painter, left, place);
  painter.setClipping(false);
  painter.fillRect(edge - 1, place.top(), 2, place.height(), themeColor("accentFill"));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(themeColor("onAccent"), 1.5));
  painter.setBrush(themeColor("accentFill"));
  const QPointF middle(edge, place.center().y());
  painter.drawEllipse(middle, kWipeHandle, kWipeHandle);
  for (const double way : {-1, 1})
    painter.drawPolyline(QPolygonF(
        {middle + QPointF(3 * way, -3), middle + QPointF(6 * way, 0), middle + QPointF(3 * way, 3)}));
}

const QImage& PairCanvas::differenceOf(const QImage& left, const QImage& right) {
  const std::array<qint64, 3> key = {left.cacheKey(), right.cacheKey(), gain_};
  if (std::exchange(differenceKey_, key) == key) return difference_;
  const QImage other = right.scaled(left.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  difference_ = QImage(left.size(), QImage::Format_RGB32);
  int64_t sum = 0;
  for (int y = 0; y < left.height(); ++y) {
    const auto* first = reinterpret_cast<const QRgb*>(left.constScanLine(y));
    const auto* second = reinterpret_cast<const QRgb*>(other.constScanLine(y));
    auto* shown = reinterpret_cast<QRgb*>(difference_.scanLine(y));
    for (int x = 0; x < left.width(); ++x) {
      const auto apart = [&](int (*channel)(QRgb)) {
        const int levels = std::abs(channel(first[x]) - channel(second[x]));
        sum += levels;
        return std::min(255, gain_ * levels);
      };
      shown[x] = qRgb(apart(qRed), apart(qGreen), apart(qBlue));
    }
  }
  emit measured(static_cast<double>(sum) / 3 / left.width() / left.height());
  return difference_;
}

}  // namespace calotype::ui
