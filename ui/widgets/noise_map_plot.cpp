#include "ui/widgets/noise_map_plot.h"

#include <QMap>
#include <QPainter>

#include <algorithm>
#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/heat_map.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kHeatCellWidth = 7;
constexpr int kHeatScaleRoom = 56;
constexpr int kHeatScaleBands = 48;
constexpr int kLowestWithQuarters = 220;

}  // namespace

HeatScale HeatScale::covering(std::vector<double> values, bool wantsLog) {
  if (values.empty()) return {};
  const auto percentile = [&](ptrdiff_t percent) {
    double* at = values.data() + std::ssize(values) * percent / 100;
    std::nth_element(values.data(), at, values.data() + values.size());
    return *at;
  };
  const double low = percentile(1);
  return {low, percentile(98), wantsLog && low > 0};
}

double HeatScale::shareOf(double value) const {
  if (high <= low) return 0.5;
  if (value <= low) return 0;
  return isLog ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

double HeatScale::valueAt(double share) const {
  return isLog ? low * std::pow(high / low, share) : low + share * (high - low);
}

NoiseMapPlot::NoiseMapPlot(const RunHistory* history, const QString& title)
    : RangePlot(title), history_(history) {
  reserveRoom(kHeatScaleRoom, 0);
}

std::vector<double> NoiseMapPlot::pool(const PlotView& view) {
  beginDrawing(view);
  QMap<double, QString> levels = {{0.05, tr("clean")}, {0.5, "0.5"}, {0.95, tr("noise")}};
  if (canvas()->height() >= kLowestWithQuarters) levels.insert({{0.25, "0.25"}, {0.75, "0.75"}});
  setUnitAxis(levels);
  cells_.clear();
  std::vector<double> values;
  const NoiseMap& map = history_->noise_map();
  const double from = history_->step_at(view.axis, view.from);
  const double to = history_->step_at(view.axis, view.to);
  for (const auto& [first, last, bins] : map.pooled(from, to, canvas()->width() / kHeatCellWidth)) {
    const double left = std::max(history_->position(view.axis, static_cast<double>(first - 1)), view.from);
    const double right = std::min(history_->position(view.axis, static_cast<double>(last)), view.to);
    const auto levels = static_cast<double>(bins.size());
    for (size_t bin = 0; bin < bins.size() && left < right; ++bin) {
      if (bins[bin].count <= 0 || !std::isfinite(bins[bin].mean())) continue;
      const double start = map.starts()[bin].mean();  // which may be negative, as a distillation's loss is
      const double ofStart = std::isnormal(start) ? 1 + (bins[bin].mean() - start) / std::abs(start) : 1;
      const auto level = static_cast<double>(bin);
      cells_.push_back({left, right, level / levels, (level + 1) / levels, first, last, bins[bin], ofStart});
      values.push_back(valueOf(cells_.back()));
    }
  }
  return values;
}

void NoiseMapPlot::draw(const HeatScale& scale) {
  scale_ = scale;
  addMarks(*history_, themeColor("text"));
  const bool isReported = !history_->noise_map().columns().empty();
  setEmptyNote(isReported                   ? QString()
               : history_->last_step() == 0 ? tr("No steps yet")
                                            : tr("This method does not report it"));
  endDrawing();
}

void NoiseMapPlot::paintUnderLines(QPainter& painter) const {
  if (cells_.empty()) return;
  for (const Cell& cell : cells_) {
    const QPoint corner = pixelOf({cell.from, cell.highNoise}).toPoint();
    const QPoint opposite = pixelOf({cell.to, cell.lowNoise}).toPoint();
    painter.fillRect(QRect(corner, opposite - QPoint(1, 1)), heatColor(scale_.shareOf(valueOf(cell))));
  }
  paintScale(painter);
}

void NoiseMapPlot::paintScale(QPainter& painter) const {
  const QRectF area = axesArea();
  const QRectF bar(area.right() + 10, area.top(), 8, pixelOf({0, 0}).y() - area.top());
  const auto heightOf = [&](double share) { return qRound(bar.bottom() - share * bar.height()); };
  for (int band = 0; band < kHeatScaleBands; ++band) {
    const int top = heightOf((band + 1.0) / kHeatScaleBands);
    painter.fillRect(QRectF(bar.left(), top, bar.width(), heightOf(1.0 * band / kHeatScaleBands) - top),
                     heatColor((band + 0.5) / kHeatScaleBands));
  }
  painter.setFont(smallFont());
  painter.setPen(themeColor("muted"));
  const int gaps = canvas()->height() >= kLowestWithQuarters ? 4 : 2;
  for (int label = 0; label <= gaps; ++label) {
    const double share = 1.0 * label / gaps;
    const double value = scale_.valueAt(share);
    painter.drawText(QPointF(bar.right() + 4, heightOf(share) + 8 * share),
                     view().isRelative ? formatPercent(value) : formatNumber(roughly(value)));
  }
}

void NoiseMapPlot::placeCursor() {
  const std::optional<double> at = cursorAt();
  const double noise = std::clamp(pointedValue().value_or(0), 0.0, 0.999);
  const auto cell = std::ranges::find_if(cells_, [&](const Cell& each) {
    return at && *at >= each.from && *at <= each.to && noise >= each.lowNoise && noise < each.highNoise;
  });
  QString bubble = at ? positionText(view().axis, *at) + tr("\nNo samples at this noise level") : QString();
  if (cell != cells_.end()) {
    const QString steps =
        cell->firstStep == cell->lastStep
            ? tr("Step %1").arg(formatCount(cell->lastStep))
            : tr("Steps %1 to %2").arg(formatCount(cell->firstStep), formatCount(cell->lastStep));
    bubble = tr("%1\nNoise %2 to %3\nLoss: %4, %5 of its start\nSamples: %6")
                 .arg(steps, formatNumber(cell->lowNoise), formatNumber(cell->highNoise),
                      formatNumber(cell->loss.mean()), formatPercent(cell->ofStart),
                      formatNumber(cell->loss.count));
  }
  setReading(cells_.empty()      ? QString()
             : view().isRelative ? tr("loss as a share of its start")
                                 : tr("mean loss"));
  showCursor(cells_.empty() ? std::nullopt : at, {}, cells_.empty() ? QString() : bubble);
}

}  // namespace calotype::ui
