#include "ui/widgets/expert_band.h"

#include <QPainter>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr double kHalfHandle = 7;  ///< of a slider in studio.qss: its values start this far in

QString describeSpan(const ExpertSpan& span) {
  return span.from > 0 ? ExpertBand::tr("%1 from step %2").arg(span.label).arg(span.firstStep) : span.label;
}

}  // namespace

ExpertBand::ExpertBand() {
  setAccessibleName(tr("Experts"));
  setFixedHeight(QFontMetrics(smallFont()).height() + 2);
}

void ExpertBand::setSpans(const std::vector<ExpertSpan>& spans) {
  spans_ = spans;
  QStringList turns;
  for (const ExpertSpan& span : spans) turns << describeSpan(span);
  setAccessibleDescription(turns.join(tr(", then ")));
  setToolTip(plainToolTip(tr("Experts: %1").arg(accessibleDescription())));
  setVisible(!spans.empty());
  update();
}

QStringList ExpertBand::frameColors() const {
  QStringList colors;
  for (const ExpertSpan& span : spans_) {
    while (static_cast<double>(colors.size()) < span.from) colors << QString();
    while (static_cast<double>(colors.size()) < span.to) colors << partColor(span.place);
  }
  if (!spans_.empty()) colors << partColor(spans_.back().place);  // the finished picture
  return colors;
}

void ExpertBand::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(smallFont());
  for (const ExpertSpan& span : spans_) {
    const double end = spans_.back().to;
    const auto x = [&](double position) {
      return kHalfHandle + position / end * (width() - 2 * kHalfHandle);
    };
    const QRectF box(QPointF(span.from > 0 ? x(span.from) + 1 : 0, 0),
                     QPointF(span.to < end ? x(span.to) - 1 : width(), height()));
    painter.setPen(Qt::NoPen);
    painter.setBrush(themeColor(partColor(span.place), 0.16));
    painter.drawRoundedRect(box, 3, 3);
    const int room = static_cast<int>(box.width()) - 6;
    const QString whole = describeSpan(span);
    const QString text = painter.fontMetrics().horizontalAdvance(whole) <= room ? whole : span.label;
    painter.setPen(themeColor(partColor(span.place)));
    painter.drawText(box, Qt::AlignCenter,
                     painter.fontMetrics().elidedText(asOneLine(text), Qt::ElideRight, room));
  }
}

}  // namespace calotype::ui
