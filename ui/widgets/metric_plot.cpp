#include "ui/widgets/metric_plot.h"

#include <QPen>

#include <algorithm>
#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kNarrowestForThreeReadings = 420;
constexpr int kNarrowestForTwoReadings = 300;

}  // namespace

MetricPlot::MetricPlot(const RunHistory* history, MetricSpec spec)
    : RangePlot(spec.title),
      history_(history),
      spec_(std::move(spec)),
      traces_{{{spec_.name}, SmoothedSeries()}} {}

void MetricPlot::forget() {
  rewinds_ = -1;
}

bool MetricPlot::isReported() const {
  return !history_->metric(partsOf(*history_, spec_.name).front().name).empty();
}

void MetricPlot::draw(const PlotView& shared) {
  const double smoothing = spec_.isNoisy ? shared.smoothing : 0;
  const std::vector<MetricPart> parts = partsOf(*history_, spec_.name);
  if (smoothing != view().smoothing || rewinds_ != history_->rewinds() ||
      !std::ranges::equal(parts, traces_, {}, {}, &Trace::part)) {
    traces_.clear();
    for (const MetricPart& part : parts) traces_.push_back({part, SmoothedSeries(smoothing, spec_.mean)});
  }
  rewinds_ = history_->rewinds();

  const bool wantsLog = shared.isLog && spec_.takesLog;
  const bool isLog = wantsLog && std::ranges::none_of(parts, [this](const MetricPart& part) {
                       return goesBelowZero(history_->metric(part.name).curve);
                     });
  beginDrawing({shared.from, shared.to, smoothing, isLog});
  drawTails();
  drawTraces();
  drawValidation();
  std::vector<Curve> all = tails_;
  all.insert(all.end(), validations_.begin(), validations_.end());
  for (const Trace& trace : traces_) all.insert(all.end(), {trace.raw, trace.line});
  fitValues(all, spec_.format, spec_.takesLog, !spec_.takesLog && !spec_.fitsValues);
  addMarks(*history_, themeColor("muted", 0.8));
  markSkippedSteps();
  showLegend(wantsLog && !isLog);
  setEmptyNote(isReported() ? QString() : tr("No steps yet"));
  endDrawing();
}

void MetricPlot::drawTails() {
  tails_.clear();
  for (const Trace& trace : traces_) {
    for (const StepSeries& tail : history_->metric(trace.part.name).abandoned) {
      if (tail.back().step < view().from || tail[0].step > view().to) continue;
      addLine(tails_.emplace_back(visiblePart(*history_, tail)), QPen(themeColor("faint"), 1, Qt::DashLine));
    }
  }
}

void MetricPlot::drawTraces() {
  for (Trace& trace : traces_) {
    const StepSeries& curve = history_->metric(trace.part.name).curve;
    trace.line = trace.raw = visiblePart(*history_, curve);
    if (view().smoothing > 0) {
      trace.smoothed.extend(curve);
      if (trace.smoothed.series().size() < curve.size()) emit drawAgainAsked();
      trace.line = visiblePart(*history_, trace.smoothed.series());
    }
    addTrace(trace.line, trace.raw, themeColor(partColor(trace.part.place)));
  }
}

void MetricPlot::drawValidation() {
  validations_.clear();
  const auto add = [this](const std::string& name, const QPen& pen, Dots dots) {
    Curve curve = visiblePart(*history_, history_->validation(name).curve);
    if (!curve.empty()) addLine(validations_.emplace_back(std::move(curve)), pen, dots);
  };
  if (hasParts()) {
    for (const Trace& trace : traces_)
      add(trace.part.name, QPen(themeColor(partColor(trace.part.place)), 1, Qt::DotLine), Dots::Rings);
  }
  validatesParts_ = !validations_.empty();
  if (!validatesParts_) add(spec_.name, QPen(themeColor("second"), 1.6), Dots::Discs);
}

void MetricPlot::showLegend(bool refusesLog) {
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
    if (!history_->skipped_steps().empty()) text += legendEntry("danger", "×", tr("skipped"));
    if (!hasParts() && !marks().front().checkpoints.empty()) text += legendEntry("muted", "▲", tr("saved"));
    if (!hasParts() && !marks().front().resumes.empty()) text += legendEntry("muted", "┊", tr("resumed"));
    if (refusesLog) text += legendEntry("muted", "·", tr("linear, as it goes below 0"));
  }
  setLegend(text);
}

void MetricPlot::markSkippedSteps() {
  if (spec_.name != "loss") return;
  StepSeries skipped;
  const double top = valueAt(0.96);
  for (const auto& [step, reason] : history_->skipped_steps()) skipped.add(step, top);
  addLine(visiblePart(*history_, skipped), QPen(themeColor("danger"), 1.5), Dots::CrossesAlone);
}

QString MetricPlot::describe(const Trace& trace, size_t point) const {
  const CurvePoint raw = history_->metric(trace.part.name).curve[point];
  const QString step = formatCount(std::llround(raw.step));
  const QString where = hasParts() ? tr("%1, %2").arg(step, trace.part.label) : step;
  QStringList lines{tr("Step %1: %2").arg(where, spec_.format(raw.value))};
  if (view().smoothing > 0)
    lines << tr("Smoothed: %1").arg(spec_.format(trace.smoothed.series()[point].value));
  const StepSeries& validation = history_->validation(validatesParts_ ? trace.part.name : spec_.name).curve;
  if (const auto near = validation.nearest(raw.step)) {
    lines << tr("Validation at %1: %2")
                 .arg(formatCount(std::llround(validation[*near].step)),
                      spec_.format(validation[*near].value));
  }
  return lines.join('\n');
}

void MetricPlot::placeCursor() {
  // The curves may have been cut since draw().
  const std::optional<double> cursor = rewinds_ == history_->rewinds() ? cursorAt() : std::nullopt;
  QStringList readings;
  std::optional<double> nearestStep;
  std::vector<CursorDot> dots;
  QString bubble;
  for (const Trace& trace : traces_) {
    const StepSeries& raw = history_->metric(trace.part.name).curve;
    const StepSeries& strong = view().smoothing > 0 ? trace.smoothed.series() : raw;
    const std::optional<size_t> point = cursor ? strong.nearest(*cursor) : std::nullopt;
    const size_t at = point.value_or(raw.size() - 1);
    if (!raw.empty()) {
      const double value = raw[at].value;
      const bool isTight = traces_.size() > 1 && width() < (traces_.size() > 2 ? kNarrowestForThreeReadings
                                                                               : kNarrowestForTwoReadings);
      readings << spec_.format(isTight      ? QString::number(value, 'g', 2).toDouble()
                               : hasParts() ? roughly(value)
                                            : value);
    }
    if (!point) continue;
    const CurvePoint shown = strong[at];
    dots.push_back({shown, themeColor(partColor(trace.part.place))});
    if (nearestStep && std::abs(*nearestStep - *cursor) <= std::abs(shown.step - *cursor)) continue;
    nearestStep = shown.step;
    bubble = describe(trace, at);
  }
  setReading(readings.join(" · "));
  showCursor(nearestStep, std::move(dots), bubble);
}

}  // namespace calotype::ui
