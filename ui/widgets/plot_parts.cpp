#include "ui/widgets/plot_parts.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace calotype::ui {
namespace {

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

}  // namespace

RoundTicker::RoundTicker(std::function<QString(double)> format, int count, double leastStep)
    : format_(std::move(format)), leastStep_(leastStep) {
  setTickCount(count);
}

double RoundTicker::getTickStep(const QCPRange& range) {
  const double wanted = std::max(range.size() / tickCount(), leastStep_);
  const double power = std::pow(10.0, std::floor(std::log10(wanted)));
  return power * (wanted < 1.5 * power ? 1 : wanted < 3.2 * power ? 2 : wanted < 7 * power ? 5 : 10);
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
  if (!painter->modes().testFlag(QCPPainter::pmVectorized)) return QCPGraph::drawLinePlot(painter, lines);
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
