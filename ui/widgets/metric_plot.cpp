#include "ui/widgets/metric_plot.h"

#include <qcustomplot.h>

#include <algorithm>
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
constexpr int kNarrowestForThreeReadings = 420;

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

}  // namespace

MetricPlot::MetricPlot(const RunHistory* history, MetricSpec spec)
    : PlotCard(spec.title),
      history_(history),
      spec_(std::move(spec)),
      traces_{{.part = {spec_.name}}},
      cursorLine_(new QCPItemStraightLine(&plot())),
      cursorDots_{new QCPItemTracer(&plot()), new QCPItemTracer(&plot()), new QCPItemTracer(&plot())} {
  for (QCPItemTracer* dot : cursorDots_) {
    dot->setStyle(QCPItemTracer::tsCircle);
    dot->setSize(8);
  }
  for (QCPAbstractItem* item :
       std::initializer_list<QCPAbstractItem*>{cursorLine_, cursorDots_[0], cursorDots_[1], cursorDots_[2]}) {
    item->setLayer("overlay");
    item->setVisible(false);
  }
}

void MetricPlot::forget() {
  rewinds_ = -1;
}

bool MetricPlot::isReported() const {
  return !history_->metric(partsOf(*history_, spec_.name).front().name).isEmpty();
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
  const std::vector<MetricPart> parts = partsOf(*history_, spec_.name);
  if (smoothing != view_.smoothing || rewinds_ != history_->rewinds() ||
      !std::ranges::equal(parts, traces_, {}, {}, &Trace::part)) {
    traces_.clear();
    for (const MetricPart& part : parts) {
      traces_.push_back({part});
      traces_.back().smoothed.restart(smoothing, spec_.mean);
    }
  }
  view_ = {view.from, view.to, smoothing, view.isLog && spec_.takesLog};
  rewinds_ = history_->rewinds();

  plot().clearGraphs();
  drawTails();
  std::vector<Curve> all = drawTraces();
  drawValidation();
  for (const Trace& trace : traces_) all.push_back(trace.line);
  for (const auto* curves : {&tails_, &validations_}) all.insert(all.end(), curves->begin(), curves->end());
  fitValues(all);
  markSkippedSteps();
  showLegend();
  setEmptyNote(isReported() ? QString() : tr("No steps yet"));
  placeCursor();
  replot();
}

void MetricPlot::drawTails() {
  tails_.clear();
  for (const Trace& trace : traces_) {
    for (const Curve& tail : history_->metric(trace.part.name).abandoned) {
      if (tail.back().step < view_.from || tail.front().step > view_.to) continue;
      addLine(tails_.emplace_back(visiblePart(tail)), QPen(themeColor("faint"), 1, Qt::DashLine));
    }
  }
}

std::vector<Curve> MetricPlot::drawTraces() {
  std::vector<Curve> raws;
  for (Trace& trace : traces_) {
    const Curve& curve = history_->metric(trace.part.name).curve;
    const QString color = partColor(trace.part.place);
    trace.smoothed.extend(curve);
    const Curve& raw = raws.emplace_back(visiblePart(curve));
    if (view_.smoothing > 0) addLine(raw, QPen(themeColor(color, 0.28), 1));
    trace.line = visiblePart(trace.smoothed.points());
    // Qt strokes a thick, dense zigzag very slowly.
    const bool isDense = travelOf(trace.line, raw) > kMostThickTravel;
    addLine(trace.line,
            QPen(themeColor(color), isDense ? 1 : 1.6, Qt::SolidLine, Qt::RoundCap, Qt::BevelJoin));
  }
  return raws;
}

void MetricPlot::drawValidation() {
  validations_.clear();
  const auto add = [this](const std::string& name, const QPen& pen, const QCPScatterStyle& marks) {
    Curve curve = visiblePart(history_->validation(name).curve);
    if (curve.empty()) return;
    QCPGraph* graph = addLine(curve, pen);
    if (curve.size() < 60) graph->setScatterStyle(marks);
    validations_.push_back(std::move(curve));
  };
  if (hasParts()) {
    for (const Trace& trace : traces_) {
      const QColor color = themeColor(partColor(trace.part.place));
      add(trace.part.name, QPen(color, 1, Qt::DotLine),
          {QCPScatterStyle::ssCircle, QPen(color, 1.4), themeColor("surface"), 6});
    }
  }
  validatesParts_ = !validations_.empty();
  if (!validatesParts_) add(spec_.name, QPen(themeColor("second"), 1.6), {QCPScatterStyle::ssDisc, 5});
}

void MetricPlot::showLegend() {
  QString text;
  if (hasParts()) {
    for (const Trace& trace : traces_)
      text += legendEntry(partColor(trace.part.place), "●", trace.part.label);
  }
  if (spec_.name == "loss") {  // the others have no room
    if (!validations_.empty())
      text +=
          legendEntry(validatesParts_ ? "muted" : "second", validatesParts_ ? "○" : "●", tr("validation"));
    if (!tails_.empty()) text += legendEntry("faint", "- -", tr("abandoned"));
    if (!history_->skippedSteps().empty()) text += legendEntry("danger", "×", tr("skipped"));
  }
  setLegend(text);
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
    if (!spec_.takesLog && !spec_.fitsValues) low = std::min(low, 0.0);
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

QString MetricPlot::describe(const Trace& trace, size_t point) const {
  const CurvePoint& raw = history_->metric(trace.part.name).curve[point];
  const QString step = formatCount(std::llround(raw.step));
  const QString where = hasParts() ? tr("%1, %2").arg(step, trace.part.label) : step;
  QStringList lines{tr("Step %1: %2").arg(where, spec_.format(raw.value))};
  if (view_.smoothing > 0)
    lines << tr("Smoothed: %1").arg(spec_.format(trace.smoothed.points()[point].value));
  const Curve& validation = history_->validation(validatesParts_ ? trace.part.name : spec_.name).curve;
  if (const auto near = nearestPoint(validation, raw.step)) {
    lines << tr("Validation at %1: %2")
                 .arg(formatCount(std::llround(validation[*near].step)),
                      spec_.format(validation[*near].value));
  }
  return lines.join('\n');
}

void MetricPlot::placeCursor() {
  const bool isCurrent = rewinds_ == history_->rewinds();  // or the curves have been cut since draw()
  QStringList readings;
  std::optional<double> nearestStep;
  QString bubble;
  for (QCPItemTracer* dot : cursorDots_) dot->setVisible(false);
  for (const Trace& trace : traces_) {
    const Curve& raw = history_->metric(trace.part.name).curve;
    std::optional<size_t> point;
    if (cursorStep_ && isCurrent) point = nearestPoint(trace.smoothed.points(), *cursorStep_);
    const size_t at = point.value_or(raw.size() - 1);
    if (!raw.empty()) {
      const double value = raw[at].value;
      const bool isTight = traces_.size() > 2 && width() < kNarrowestForThreeReadings;
      readings << spec_.format(isTight      ? QString::number(value, 'g', 2).toDouble()
                               : hasParts() ? roughly(value)
                                            : value);
    }
    if (!point) continue;
    const CurvePoint& shown = trace.smoothed.points()[at];
    QCPItemTracer* dot = cursorDots_.at(trace.part.place);
    dot->setVisible(true);
    dot->setPen(QPen(themeColor("surface"), 1.5));
    dot->setBrush(themeColor(partColor(trace.part.place)));
    dot->position->setCoords(shown.step, shown.value);
    if (nearestStep && std::abs(*nearestStep - *cursorStep_) <= std::abs(shown.step - *cursorStep_)) continue;
    nearestStep = shown.step;
    if (isHovered_) bubble = describe(trace, at);
  }
  const double step = nearestStep.value_or(0);
  cursorLine_->setVisible(nearestStep.has_value());
  cursorLine_->setPen(QPen(themeColor("faint"), 0));
  cursorLine_->point1->setCoords(step, plot().yAxis->range().lower);
  cursorLine_->point2->setCoords(step, plot().yAxis->range().upper);
  setReading(readings.join(" · "));
  setBubble(bubble, plot().xAxis->coordToPixel(step));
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
