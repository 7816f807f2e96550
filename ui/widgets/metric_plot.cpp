#include "ui/widgets/metric_plot.h"

#include <qcustomplot.h>

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

using TickFormat = std::function<QString(double)>;

class RoundTicker : public QCPAxisTicker {
 public:
  RoundTicker(TickFormat format, int count, double leastStep)
      : format_(std::move(format)), leastStep_(leastStep) {
    setTickCount(count);
  }

 protected:
  /// 1, 2 or 5 times a power of ten.
  double getTickStep(const QCPRange& range) override {
    const double wanted = std::max(range.size() / tickCount(), leastStep_);
    const double power = std::pow(10.0, std::floor(std::log10(wanted)));
    return power * (wanted < 1.5 * power ? 1 : wanted < 3.2 * power ? 2 : wanted < 7 * power ? 5 : 10);
  }
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    return format_(tick);
  }

 private:
  TickFormat format_;
  double leastStep_;
};

/// Powers of ten, with 2 and 5 between them where there is room. A narrow range gets even ticks.
class DecadeTicker : public RoundTicker {
 public:
  using RoundTicker::RoundTicker;

 protected:
  QVector<double> createTickVector(double step, const QCPRange& range) override {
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
};

constexpr double kMostThickTravel = 30;

/// How far a line goes up and down, in heights of the raw curve.
double travelOf(const Curve& line, const Curve& raw) {
  const auto [low, high] = valueRange({raw}, 0);
  double travel = 0;
  for (size_t at = 1; at < line.size(); ++at) travel += std::abs(line[at].value - line[at - 1].value);
  return high > low ? travel / (high - low) : 0;
}

QString shortStep(double step) {
  if (step >= 1e6) return QString::number(step / 1e6, 'g', 10) + 'M';
  return step >= 1e4 ? QString::number(step / 1e3, 'g', 10) + 'k' : formatCount(std::llround(step));
}

QString legendEntry(const QString& color, const QString& sign, const QString& text) {
  return QString("&nbsp;<span style='color: %1'>%2</span> %3&nbsp;")
      .arg(themeColor(color).name(), sign, text);
}

}  // namespace

MetricPlot::MetricPlot(const RunHistory* history, MetricSpec spec)
    : PlotCard(spec.title),
      history_(history),
      spec_(std::move(spec)),
      legend_(makeLabel({}, "help")),
      cursorLine_(new QCPItemStraightLine(&plot())),
      cursorDot_(new QCPItemTracer(&plot())) {
  legend_->setTextFormat(Qt::RichText);  // our own words only
  addToHeader(legend_);
  legend_->hide();
  cursorDot_->setStyle(QCPItemTracer::tsCircle);
  cursorDot_->setSize(8);
  for (QCPAbstractItem* item : std::initializer_list<QCPAbstractItem*>{cursorLine_, cursorDot_}) {
    item->setLayer("overlay");
    item->setVisible(false);
  }
}

void MetricPlot::forget() {
  rewinds_ = -1;
  smoothed_.restart(0);
}

Curve MetricPlot::visiblePart(const Curve& curve) const {
  Curve part = thinned(curve, view_.from, view_.to, plot().width());
  if (view_.isLog) std::erase_if(part, [](const CurvePoint& point) { return point.value <= 0; });
  return part;
}

QCPGraph* MetricPlot::addLine(const Curve& curve, const QPen& pen) {
  QCPGraph* graph = plot().addGraph();
  QVector<QCPGraphData> points;
  for (const CurvePoint& point : curve) points.emplace_back(point.step, point.value);
  graph->data()->set(points, true);
  graph->setAdaptiveSampling(false);
  graph->setPen(pen);
  if (curve.size() == 1) graph->setScatterStyle({QCPScatterStyle::ssDisc, 4});
  return graph;
}

void MetricPlot::draw(const PlotView& view) {
  const double smoothing = spec_.isNoisy ? view.smoothing : 0;
  if (smoothing != view_.smoothing || rewinds_ != history_->rewinds())
    smoothed_.restart(smoothing, spec_.mean);
  view_ = {view.from, view.to, smoothing, view.isLog && spec_.takesLog};
  rewinds_ = history_->rewinds();
  const Metric& metric = history_->metric(spec_.name);
  smoothed_.extend(metric.curve);

  plot().clearGraphs();
  tails_.clear();
  for (const Curve& tail : metric.abandoned) {
    if (tail.back().step < view_.from || tail.front().step > view_.to) continue;
    addLine(tails_.emplace_back(visiblePart(tail)), QPen(themeColor("faint"), 1, Qt::DashLine));
  }
  const Curve raw = visiblePart(metric.curve);
  if (smoothing > 0) addLine(raw, QPen(themeColor("accent", 0.28), 1));
  line_ = visiblePart(smoothed_.points());
  // Qt strokes a thick, dense zigzag very slowly.
  const bool isDense = travelOf(line_, raw) > kMostThickTravel;
  addLine(line_, QPen(themeColor("accent"), isDense ? 1 : 1.6, Qt::SolidLine, Qt::RoundCap, Qt::BevelJoin));
  const Curve validation = visiblePart(history_->validation(spec_.name).curve);
  QCPGraph* second = addLine(validation, QPen(themeColor("second"), 1.6));
  if (validation.size() < 60) second->setScatterStyle({QCPScatterStyle::ssDisc, 5});

  std::vector<Curve> all = tails_;
  all.insert(all.end(), {raw, line_, validation});
  fitValues(all);
  markSkippedSteps();
  if (spec_.name == "loss") {
    legend_->setText((validation.empty() ? "" : legendEntry("second", "●", tr("validation"))) +
                     (tails_.empty() ? "" : legendEntry("faint", "- -", tr("abandoned"))) +
                     (history_->skippedSteps().empty() ? "" : legendEntry("danger", "×", tr("skipped"))));
    legend_->setVisible(!legend_->text().isEmpty());
  }
  setEmptyNote(metric.curve.empty() && metric.abandoned.empty() ? tr("No steps yet") : QString());
  placeCursor();
  replot();
}

void MetricPlot::fitValues(const std::vector<Curve>& curves) {
  auto [low, high] = valueRange(curves, !spec_.takesLog ? 0 : view_.isLog ? 30 : 5);
  QCPAxis* values = plot().yAxis;
  const int rows = std::max(2, plot().height() / 42);
  const TickFormat format = [this](double tick) { return tick == 0 ? "0" : spec_.format(tick); };
  values->setScaleType(view_.isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  if (view_.isLog) {
    const double margin = std::max(std::pow(high / low, 0.06), 1.001);
    values->setRange(low / margin, high * margin);
    values->setTicker(QSharedPointer<DecadeTicker>::create(format, rows, 0));
  } else {
    if (!spec_.takesLog) low = std::min(low, 0.0);
    const double margin = high > low ? 0.08 * (high - low) : std::max(0.05 * std::abs(high), 1e-9);
    values->setRange(low < 0 ? low - margin : std::max(0.0, low - margin), high + margin);
    values->setTicker(QSharedPointer<RoundTicker>::create(format, rows, 0));
  }
  plot().xAxis->setRange(view_.from, view_.to);
  plot().xAxis->setTicker(
      QSharedPointer<RoundTicker>::create(shortStep, std::max(2, plot().width() / 95), 1));
}

void MetricPlot::markSkippedSteps() {
  if (spec_.name != "loss") return;
  const QCPRange values = plot().yAxis->range();
  const double top = view_.isLog ? values.upper * std::pow(values.lower / values.upper, 0.04)
                                 : values.upper - 0.04 * values.size();
  Curve skipped;
  for (const auto& [step, reason] : history_->skippedSteps())
    skipped.push_back({static_cast<double>(step), top});
  QCPGraph* marks = addLine(visiblePart(skipped), QPen(themeColor("danger"), 1.5));
  marks->setLineStyle(QCPGraph::lsNone);
  marks->setScatterStyle({QCPScatterStyle::ssCross, 6});
}

QString MetricPlot::describe(size_t point) const {
  const CurvePoint& raw = history_->metric(spec_.name).curve[point];
  QStringList lines{tr("Step %1: %2").arg(formatCount(std::llround(raw.step)), spec_.format(raw.value))};
  if (view_.smoothing > 0) lines << tr("Smoothed: %1").arg(spec_.format(smoothed_.points()[point].value));
  const Curve& validation = history_->validation(spec_.name).curve;
  if (const auto near = nearestPoint(validation, raw.step)) {
    lines << tr("Validation at %1: %2")
                 .arg(formatCount(std::llround(validation[*near].step)),
                      spec_.format(validation[*near].value));
  }
  return lines.join('\n');
}

void MetricPlot::placeCursor() {
  const Curve& raw = history_->metric(spec_.name).curve;
  const bool isCurrent = rewinds_ == history_->rewinds();  // or the curve has been cut since draw()
  const auto point = cursorStep_ && isCurrent ? nearestPoint(smoothed_.points(), *cursorStep_) : std::nullopt;
  cursorLine_->setVisible(point.has_value());
  cursorDot_->setVisible(point.has_value());
  if (!point) {
    setBubble({}, 0);
    setReading(raw.empty() ? QString() : spec_.format(raw.back().value));
    return;
  }
  const CurvePoint& shown = smoothed_.points()[*point];
  cursorLine_->setPen(QPen(themeColor("faint"), 0));
  cursorLine_->point1->setCoords(shown.step, plot().yAxis->range().lower);
  cursorLine_->point2->setCoords(shown.step, plot().yAxis->range().upper);
  cursorDot_->setPen(QPen(themeColor("surface"), 1.5));
  cursorDot_->setBrush(themeColor("accent"));
  cursorDot_->position->setCoords(shown.step, shown.value);
  setReading(spec_.format(raw[*point].value));
  setBubble(isHovered_ ? describe(*point) : QString(), plot().xAxis->coordToPixel(shown.step));
}

void MetricPlot::setCursorStep(std::optional<double> step) {
  cursorStep_ = step;
  placeCursor();
  replotOverlay();
}

void MetricPlot::hover(std::optional<QPointF> position) {
  isHovered_ = position.has_value();
  if (!position) {
    emit hovered(std::nullopt);
    return;
  }
  const double step = plot().xAxis->pixelToCoord(position->x());
  if (grabbedStep_) emit rangeAsked(view_.from + *grabbedStep_ - step, view_.to + *grabbedStep_ - step);
  emit hovered(grabbedStep_.value_or(std::clamp(step, view_.from, view_.to)));
}

bool MetricPlot::eventFilter(QObject* watched, QEvent* event) {
  const auto stepUnderMouse = [&] {
    return plot().xAxis->pixelToCoord(static_cast<QSinglePointEvent*>(event)->position().x());
  };
  switch (event->type()) {
    case QEvent::Wheel: {
      const double step = stepUnderMouse();
      const double scale = std::pow(0.8, static_cast<QWheelEvent*>(event)->angleDelta().y() / 120.0);
      emit rangeAsked(step + (view_.from - step) * scale, step + (view_.to - step) * scale);
      return true;
    }
    case QEvent::MouseButtonPress:
      grabbedStep_ = stepUnderMouse();
      return true;
    case QEvent::MouseButtonRelease:
      grabbedStep_.reset();
      return true;
    case QEvent::MouseButtonDblClick:
      emit resetAsked();
      return true;
    default:
      return PlotCard::eventFilter(watched, event);
  }
}

}  // namespace calotype::ui
