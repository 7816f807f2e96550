#include "ui/widgets/range_plot.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/plot_parts.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr double kMostThickTravel = 30;
constexpr int kPixelsBetweenMarks = 12;
constexpr double kMarkReach = 5;  ///< in pixels, of the cursor
constexpr double kMarkStrip = 8;  ///< in pixels, under a unit axis
constexpr int kHeightOfMargins = 28;
constexpr size_t kMostDots = 60;

/// How far a line goes up and down, in heights of the raw curve.
double travelOf(const Curve& line, const Curve& raw) {
  const auto [low, high] = value_range({raw}, 0);
  double travel = 0;
  for (size_t at = 1; at < line.size(); ++at) travel += std::abs(line[at].value - line[at - 1].value);
  return high > low ? travel / (high - low) : 0;
}

QString shortCount(double count) {
  if (count >= 1e6) return QString::number(count / 1e6, 'g', 10) + 'M';
  return count >= 1e4 ? QString::number(count / 1e3, 'g', 10) + 'k' : formatCount(std::llround(count));
}

QString shortDuration(double seconds) {
  static const QRegularExpression kNoneOfSmallerUnit(" 0+[smh]$");
  return toQt(format_duration(seconds)).remove(kNoneOfSmallerUnit);
}

}  // namespace

QString positionText(CurveAxis axis, double position) {
  if (axis == CurveAxis::Time) return toQt(format_duration(position));
  const QString count = formatCount(std::llround(position));
  return axis == CurveAxis::Step ? RangePlot::tr("Step %1").arg(count)
                                 : RangePlot::tr("%1 samples").arg(count);
}

RangePlot::RangePlot(const QString& title) : PlotCard(title) {
  setFocusPolicy(Qt::StrongFocus);
  plot().setAutoAddPlottableToLegend(false);
  new PaintedLayer(plot(), "grid", [this](QPainter& painter) { paintUnderLines(painter); });
  new PaintedLayer(plot(), "axes", [this](QPainter& painter) { paintMarks(painter); });
  new PaintedLayer(plot(), "overlay", [this](QPainter& painter) { paintCursor(painter); });
  raiseBubble();
}

void RangePlot::beginDrawing(const PlotView& view) {
  view_ = view;
  marks_.clear();
  plot().clearGraphs();
  plot().xAxis->setRange(view.from, view.to);
  const int ticks = std::max(2, plot().width() / 95);
  plot().xAxis->setTicker(view.axis == CurveAxis::Time
                              ? QSharedPointer<DurationTicker>::create(shortDuration, ticks, 1)
                              : QSharedPointer<RoundTicker>::create(shortCount, ticks, 1));
}

void RangePlot::endDrawing() {
  placeCursor();
  replot();
}

Curve RangePlot::visiblePart(const RunHistory& history, const StepSeries& series) const {
  Curve part = history.thinned(series, view_.axis, view_.from, view_.to, plot().width());
  if (view_.isLog) std::erase_if(part, [](const CurvePoint& point) { return point.value <= 0; });
  return part;
}

bool RangePlot::goesBelowZero(const StepSeries& series) {
  if (series.empty()) return false;
  const Curve extremes = series.thinned({series[0].step, series.back().step});
  return std::ranges::any_of(extremes, [](const CurvePoint& point) { return point.value < 0; });
}

void RangePlot::addLine(const Curve& curve, const QPen& pen, Dots dots) {
  if (curve.empty()) return;
  auto* graph = new ClippedGraph(plot());
  QVector<QCPGraphData> points(std::ssize(curve));
  std::ranges::transform(curve, points.data(),
                         [](const CurvePoint& at) { return QCPGraphData(at.step, at.value); });
  graph->data()->set(points, true);
  graph->setAdaptiveSampling(false);
  graph->setPen(pen);
  if (dots == Dots::CrossesAlone) {
    graph->setLineStyle(QCPGraph::lsNone);
    graph->setScatterStyle({QCPScatterStyle::ssCross, 6});
  } else if (dots == Dots::Rings && curve.size() < kMostDots) {
    graph->setScatterStyle({QCPScatterStyle::ssCircle, QPen(pen.color(), 1.4), themeColor("surface"), 6});
  } else if (curve.size() < (dots == Dots::Discs ? kMostDots : 2)) {
    graph->setScatterStyle({QCPScatterStyle::ssDisc, 5});
  }
}

void RangePlot::addTrace(const Curve& line, const Curve& raw, QColor color, double paleness) {
  // Qt strokes a thick, dense zigzag very slowly.
  const double width = travelOf(line, raw) > kMostThickTravel ? 1 : 1.6;
  const QPen strong(color, width);  // round caps would take it off the fast path
  if (view_.smoothing > 0 && !raw.empty()) {
    color.setAlphaF(static_cast<float>(paleness));
    addLine(raw, QPen(color, 1));
    plot().graph()->setLayer("grid");  // under the strong lines of other traces too
  }
  addLine(line, strong);
}

void RangePlot::addMarks(const RunHistory& history, const QColor& color) {
  const auto spaced = [&](const std::vector<int64_t>& steps) {
    return history.spaced(steps, view_.axis, view_.from, view_.to, plot().width() / kPixelsBetweenMarks);
  };
  marks_.push_back({spaced(history.checkpoints()), spaced(history.resumes()), color});
}

void RangePlot::fitValues(const std::vector<Curve>& curves, const Format& format, bool clipsSpikes,
                          bool hasZero) {
  auto [low, high] = value_range(curves, !clipsSpikes ? 0 : view_.isLog ? 30 : 5);
  QCPAxis* values = plot().yAxis;
  const int rows = std::max(2, plot().height() / 42);
  const Format label = [format](double tick) { return tick == 0 ? "0" : format(tick); };
  values->setScaleType(view_.isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  if (view_.isLog) {
    const double margin = std::max(std::pow(high / low, 0.06), 1.001);
    values->setRange(low / margin, high * margin);
    values->setTicker(QSharedPointer<DecadeTicker>::create(label, rows, 0));
  } else {
    if (hasZero) low = std::min(low, 0.0);
    const double margin = high > low ? 0.08 * (high - low) : std::max(0.05 * std::abs(high), 1e-9);
    values->setRange(low < 0 ? low - margin : std::max(0.0, low - margin), high + margin);
    values->setTicker(QSharedPointer<RoundTicker>::create(label, rows, 0));
  }
}

void RangePlot::setUnitAxis(const QMap<double, QString>& labels) {
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  ticker->setTicks(labels);
  plot().yAxis->setTicker(ticker);
  const double height = std::max(plot().height() - kHeightOfMargins, 30);
  plot().yAxis->setRange(-kMarkStrip / (height - kMarkStrip), 1);
  plot().yAxis->grid()->setVisible(false);
}

double RangePlot::valueAt(double share) const {
  const QCPRange range = plot().yAxis->range();
  return plot().yAxis->scaleType() == QCPAxis::stLogarithmic
             ? range.lower * std::pow(range.upper / range.lower, share)
             : range.lower + share * range.size();
}

void RangePlot::reserveRoom(int right, int top) {
  plot().axisRect()->setMinimumMargins({8, 8 + top, 12 + right, 4});
}

QRectF RangePlot::axesArea() const {
  return plot().axisRect()->rect();
}

QPointF RangePlot::pixelOf(const CurvePoint& point) const {
  return {plot().xAxis->coordToPixel(point.step), plot().yAxis->coordToPixel(point.value)};
}

void RangePlot::paintMarks(QPainter& painter) const {
  const QRectF area = axesArea();
  for (const RunMarks& run : marks_) {
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setPen(QPen(run.color, 1, Qt::DotLine));
    for (const double position : run.resumes) {
      const double x = std::round(pixelOf({position}).x());
      painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(run.color);
    for (const double position : run.checkpoints) {
      const QPointF foot(pixelOf({position}).x(), area.bottom());
      const QPointF corners[] = {foot - QPointF(3.5, 0), foot - QPointF(0, 6), foot + QPointF(3.5, 0)};
      painter.drawConvexPolygon(corners, 3);
    }
  }
}

void RangePlot::paintCursor(QPainter& painter) const {
  const QRectF area = axesArea().adjusted(-1, -1, 1, 1);
  if (const double x = pixelOf({cursorLine_.value_or(0)}).x();
      cursorLine_ && x >= area.left() && x <= area.right()) {
    painter.setPen(QPen(themeColor("faint"), 0));
    painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(themeColor("surface"), 1.5));
  for (const auto& [point, color] : cursorDots_) {
    painter.setBrush(color);
    if (area.contains(pixelOf(point))) painter.drawEllipse(pixelOf(point), 4, 4);
  }
  paintWithCursor(painter);
}

void RangePlot::showCursor(std::optional<double> position, std::vector<CursorDot> dots, QString bubble) {
  cursorLine_ = position;
  cursorDots_ = std::move(dots);
  const double x = pixelOf({position.value_or(0)}).x();
  const auto hasNear = [&](const std::vector<double> RunMarks::* kind) {
    const auto isNear = [&](double at) { return std::abs(pixelOf({at}).x() - x) <= kMarkReach; };
    return std::ranges::any_of(marks_,
                               [&](const RunMarks& run) { return std::ranges::any_of(run.*kind, isNear); });
  };
  if (!pointed_) bubble.clear();
  if (!bubble.isEmpty() && hasNear(&RunMarks::checkpoints)) bubble += tr("\nA checkpoint was saved here");
  if (!bubble.isEmpty() && hasNear(&RunMarks::resumes)) bubble += tr("\nResumed from here");
  if (isSteered_ && !bubble.isEmpty()) setAccessibleDescription(bubble);
  setBubble(bubble, x, axesArea().top() - 4);
}

void RangePlot::setCursorAt(std::optional<double> position) {
  cursor_ = position;
  if (!isVisible()) return;
  placeCursor();
  replotOverlay();
}

}  // namespace calotype::ui
