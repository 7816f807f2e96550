#include "ui/widgets/plot_parts.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace calotype::ui {
namespace {

constexpr qsizetype kFewestHairlinePoints = 100;

/// The part of a line that is inside a rectangle (Liang and Barsky).
std::optional<QLineF> partInside(const QLineF& line, const QRectF& area) {
  double enters = 0;
  double leaves = 1;
  for (const auto& [toward, room] :
       {std::pair(-line.dx(), line.x1() - area.left()), std::pair(line.dx(), area.right() - line.x1()),
        std::pair(-line.dy(), line.y1() - area.top()), std::pair(line.dy(), area.bottom() - line.y1())}) {
    if (toward == 0 && room < 0) return std::nullopt;
    if (toward < 0) enters = std::max(enters, room / toward);
    if (toward > 0) leaves = std::min(leaves, room / toward);
  }
  if (enters > leaves) return std::nullopt;
  return QLineF(line.pointAt(enters), line.pointAt(leaves));
}

/// A thin line of many points a pixel, as an upright bar in each. That looks the same and costs far less.
void paintAsBars(QPainter& painter, const QVector<QPointF>& points, const QRect& area) {
  // Hairlines, since Qt hands every tall, translucent rectangle to its threads, and waits for them.
  const double density = painter.device()->devicePixelRatioF();
  QVector<QLineF> bars;
  const auto row = [&](double y) { return qRound(std::clamp<double>(y, area.top() - 2, area.bottom() + 2)); };
  painter.setRenderHint(QPainter::Antialiasing, false);
  const QPointF* const end = points.data() + points.size();
  for (const QPointF* point = points.data(); point != end;) {
    const double column = std::floor(point->x());
    double top = point->y();
    double bottom = top;
    if (point != points.data() && std::floor(point[-1].x()) < column - 1) {
      painter.drawLine(point[-1], *point);
    } else if (point != points.data()) {
      (point[-1].y() < top ? top : bottom) = point[-1].y();
    }
    do {
      top = std::min(top, point->y());
      bottom = std::max(bottom, point->y());
      ++point;
    } while (point != end && std::floor(point->x()) == column);
    if (column < area.left() || column > area.right() + 1) continue;
    for (int pixel = qRound(column * density); pixel < qRound((column + 1) * density); ++pixel)
      bars.emplace_back(pixel / density, row(top), pixel / density, row(bottom) + 1 - 1 / density);
  }
  painter.setPen(QPen(painter.pen().color(), 0));
  painter.drawLines(bars);
}

/// Without the points that hide under a thick line's last one.
QVector<QPointF> withoutCrowding(const QVector<QPointF>& points) {
  QVector<QPointF> kept;
  for (const QPointF& point : points) {
    if (kept.isEmpty() || &point == &points.back() || (point - kept.back()).manhattanLength() >= 2)
      kept << point;
  }
  return kept;
}

/// Qt strokes a hairline far faster than any wider line. Two, a little apart, look like one of the pen's
/// width.
void paintAsHairlines(QPainter& painter, const QVector<QPointF>& points) {
  const double aside = (painter.pen().widthF() - 1) / 2;
  painter.setPen(QPen(painter.pen().color(), 0));
  for (const double shift : {-aside, aside}) painter.drawPolyline(QPolygonF(points).translated(shift, shift));
}

}  // namespace

RoundTicker::RoundTicker(std::function<QString(double)> format, int count, double leastStep)
    : format_(std::move(format)), leastStep_(leastStep) {
  setTickCount(count);
}

double RoundTicker::getTickStep(const QCPRange& range) {
  const auto roundStep = [this](double wanted) {
    wanted = std::max(wanted, leastStep_);
    const double power = std::pow(10.0, std::floor(std::log10(wanted)));
    return power * (wanted < 1.5 * power ? 1 : wanted < 3.2 * power ? 2 : wanted < 7 * power ? 5 : 10);
  };
  const double step = roundStep(range.size() / tickCount());
  // One tick alone gives no scale.
  return std::floor(range.upper / step) > std::ceil(range.lower / step) ? step : roundStep(step / 2);
}

QString RoundTicker::getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                                  int /*precision*/) {
  return format_(tick);
}

QVector<double> DecadeTicker::createTickVector(double step, const QCPRange& range) {
  const double decades = std::log10(range.upper / range.lower);
  if (decades < 0.7) return RoundTicker::createTickVector(step, range);
  const int stride = std::max(1, static_cast<int>(std::ceil(decades / (tickCount() + 1))));
  const bool hasRoom = 3 * decades <= tickCount() + 2 || decades < 1.3;
  QVector<double> ticks;
  for (auto power = static_cast<int>(std::floor(std::log10(range.lower)));
       std::pow(10.0, power) <= range.upper; power += stride) {
    const double decade = std::pow(10.0, power);
    ticks << decade;
    if (hasRoom) ticks << 2 * decade << 5 * decade;
  }
  return ticks;
}

double DurationTicker::getTickStep(const QCPRange& range) {
  constexpr double kDay = 86400;
  for (const double step : {1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200}) {
    if (1.3 * step >= range.size() / tickCount()) return step;
  }
  return kDay * RoundTicker::getTickStep({range.lower / kDay, range.upper / kDay});
}

void ClippedGraph::drawLinePlot(QCPPainter* painter, const QVector<QPointF>& lines) const {
  if (!painter->modes().testFlag(QCPPainter::pmVectorized)) {
    if (pen().widthF() > 1) {
      if (lines.size() < kFewestHairlinePoints || painter->device()->devicePixelRatioF() > 1)
        return QCPGraph::drawLinePlot(painter, withoutCrowding(lines));
      applyDefaultAntialiasingHint(painter);
      return paintAsHairlines(*painter, withoutCrowding(lines));
    }
    if (pen().style() != Qt::SolidLine || lines.size() <= clipRect().width())
      return QCPGraph::drawLinePlot(painter, lines);
    return paintAsBars(*painter, lines, clipRect());
  }
  QPainterPath path;
  for (qsizetype at = 1; at < lines.size(); ++at) {
    const std::optional<QLineF> part = partInside({lines[at - 1], lines[at]}, clipRect());
    if (!part) continue;
    if (path.elementCount() == 0 || path.currentPosition() != part->p1()) path.moveTo(part->p1());
    path.lineTo(part->p2());
  }
  painter->drawPath(path);
}

void ClippedGraph::drawScatterPlot(QCPPainter* painter, const QVector<QPointF>& scatters,
                                   const QCPScatterStyle& style) const {
  QVector<QPointF> inside = scatters;
  inside.removeIf(
      [area = QRectF(clipRect()).adjusted(-1, -1, 1, 1)](QPointF point) { return !area.contains(point); });
  QCPGraph::drawScatterPlot(painter, inside, style);
}

}  // namespace calotype::ui
