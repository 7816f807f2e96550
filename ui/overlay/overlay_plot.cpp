#include "ui/overlay/overlay_plot.h"

#include <QPainter>

#include <algorithm>

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/overlay/overlay_run_list.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kLegendLine = 18;
constexpr int kLegendInset = 7;
constexpr int kLegendSwatch = 18;
constexpr int kLegendValueRoom = 72;
constexpr int kLongestLegendName = 230;
constexpr size_t kMostPaleLines = 4;

/// Schedules, validations and memory have no noise to smooth, and no spikes to clip.
bool isNoisyMetric(const std::string& name) {
  return name != "learning_rate" && name != "memory_bytes" && !name.starts_with(kValidationPrefix);
}

}  // namespace

OverlayPlot::OverlayPlot(const OverlaidRuns* runs) : RangePlot({}), runs_(runs) {
  setAccessibleName(tr("Overlaid curves"));
  connect(runs, &OverlaidRuns::choiceChanged, this, &OverlayPlot::takeRuns);
}

void OverlayPlot::takeRuns() {
  std::vector<Trace> before = std::exchange(traces_, {});
  for (const auto& run : runs_->chosen()) {
    const auto known = std::ranges::find(before, run.get(), &Trace::run);
    if (known != before.end()) {
      traces_.push_back(std::move(*known));
      continue;
    }
    traces_.push_back({run.get(), SmoothedSeries()});
    connect(&run->watcher, &RunWatcher::restarted, this, [this] {
      for (Trace& trace : traces_) trace.rewinds = -1;
    });
  }
}

QString OverlayPlot::format(double value) const {
  return metric_.ends_with("_bytes") ? toQt(format_bytes(value)) : formatNumber(value);
}

const StepSeries& OverlayPlot::strongSeries(const Trace& trace) const {
  return view().smoothing > 0 ? trace.smoothed.series() : trace.run->history().metric(metric_).curve;
}

void OverlayPlot::draw(const std::string& metric, const PlotView& shared) {
  PlotView wanted = shared;
  if (!isNoisyMetric(metric)) wanted.smoothing = 0;
  wanted.isLog = shared.isLog && std::ranges::none_of(traces_, [&](const Trace& trace) {
                   return goesBelowZero(trace.run->history().metric(metric).curve);
                 });
  const bool smoothsAnew = std::exchange(metric_, metric) != metric || wanted.smoothing != view().smoothing;
  const MeanKind mean =
      metric.find("_norm") != std::string::npos ? MeanKind::Geometric : MeanKind::Arithmetic;
  beginDrawing(wanted);
  std::vector<Curve> all;
  for (Trace& trace : traces_) {
    const RunHistory& history = trace.run->history();
    const StepSeries& series = history.metric(metric).curve;
    if (std::exchange(trace.rewinds, history.rewinds()) != history.rewinds() || smoothsAnew)
      trace.smoothed = SmoothedSeries(wanted.smoothing, mean);
    if (wanted.smoothing > 0) trace.smoothed.extend(series);
    if (strongSeries(trace).size() < series.size()) emit drawAgainAsked();
    trace.line = all.emplace_back(visiblePart(history, strongSeries(trace)));
    const QColor color = overlaidColor(trace.run->place);
    if (metric.starts_with(kValidationPrefix)) {
      addLine(trace.line, QPen(color, 1.6), Dots::Discs);
    } else {
      addTrace(trace.line, all.emplace_back(visiblePart(history, series)), color,
               traces_.size() > kMostPaleLines ? 0.08 : 0.2);
    }
    addMarks(history, color);
  }
  fitValues(all, [this](double value) { return format(value); }, isNoisyMetric(metric), false);
  const QStringList axes = {tr("step"), tr("training time"), tr("samples seen")};
  setTitle(tr("%1 by %2").arg(toQt(metric), axes[static_cast<int>(wanted.axis)]) +
           (wanted.isLog == shared.isLog ? QString() : tr(" (linear, as it goes below 0)")));
  setAccessibleName(tr("Overlaid curves"));
  setEmptyNote(emptyNote());
  layOutLegend();
  endDrawing();
}

QString OverlayPlot::emptyNote() const {
  const auto any = [this](const auto& holds) { return std::ranges::any_of(traces_, holds, &Trace::run); };
  if (std::ranges::any_of(traces_, [](const Trace& trace) { return !trace.line.empty(); })) return {};
  if (any([](const OverlaidRun* run) { return !run->watcher.status(); })) return tr("Reading the runs…");
  if (any([this](const OverlaidRun* run) { return !run->history().metric(metric_).curve.empty(); }))
    return tr("Nothing here is above zero, as a log axis needs");
  return any([](const OverlaidRun* run) { return run->history().last_step() > 0; })
             ? tr("None of these runs reports it")
             : tr("No steps yet");
}

void OverlayPlot::layOutLegend() {
  int longest = 0;
  for (const Trace& trace : traces_)
    longest = std::max(longest, QFontMetrics(smallFont()).horizontalAdvance(asOneLine(trace.run->label)) + 2);
  const int room = canvas()->width() - kLegendInset;
  const auto count = static_cast<int>(traces_.size());
  legendPitch_ = kLegendSwatch + std::min(longest, kLongestLegendName) + kLegendValueRoom;
  legendColumns_ = std::max({1, room / legendPitch_, (count + 3) / 4});
  legendPitch_ = std::min(legendPitch_, room / legendColumns_);
  reserveRoom(0, (count + legendColumns_ - 1) / legendColumns_ * kLegendLine + 2);
}

void OverlayPlot::paintWithCursor(QPainter& painter) const {
  painter.setFont(smallFont());
  const QFontMetrics metrics(smallFont());
  int place = 0;
  for (const Trace& trace : traces_) {
    const QPoint start(kLegendInset + place % legendColumns_ * legendPitch_,
                       (place / legendColumns_ + 1) * kLegendLine - 4);
    painter.setPen(QPen(overlaidColor(trace.run->place), 3, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(start + QPoint(2, -4), start + QPoint(kLegendSwatch - 7, -4));
    const QString name = metrics.elidedText(asOneLine(trace.run->label), Qt::ElideMiddle,
                                            legendPitch_ - kLegendSwatch - kLegendValueRoom);
    painter.setPen(themeColor("muted"));
    painter.drawText(start + QPoint(kLegendSwatch, 0), name);
    painter.setPen(themeColor("text"));
    painter.drawText(start + QPoint(kLegendSwatch + metrics.horizontalAdvance(name) + 6, 0), trace.value);
    ++place;
  }
}

void OverlayPlot::placeCursor() {
  const std::optional<double> at = cursorAt();
  const CurveAxis axis = view().axis;
  std::vector<CursorDot> dots;
  QStringList spoken;
  for (Trace& trace : traces_) {
    const RunHistory& history = trace.run->history();
    const StepSeries& series = strongSeries(trace);
    const double end = history.position(axis, static_cast<double>(history.last_step()));
    const bool hasEnded = at && *at > end + (view().to - view().from) / 200;
    trace.value = "–";
    if (!series.empty() && !hasEnded) {
      const CurvePoint point = at ? series[*series.nearest(history.step_at(axis, *at))] : series.back();
      trace.value = format(point.value);
      if (at)
        dots.push_back({{history.position(axis, point.step), point.value}, overlaidColor(trace.run->place)});
    }
    spoken << tr("%1: %2").arg(trace.run->label, trace.value);
  }
  const QString where = at ? positionText(axis, *at) : tr("newest");
  setReading(view().smoothing > 0 ? tr("%1, smoothed").arg(where) : where);
  showCursor(at, std::move(dots), where);
  setAccessibleDescription(where + ". " + spoken.join(", "));
}

}  // namespace calotype::ui
