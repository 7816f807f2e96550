#include "ui/widgets/noise_plot.h"

#include <QMap>

#include "ui/models/qt_text.h"

namespace calotype::ui {

NoisePlot::NoisePlot() : BinPlot(tr("Loss by noise level")) {
  setTicks({{0.05, tr("clean")}, {0.5, "0.5"}, {0.95, tr("noise")}});
}

void NoisePlot::draw(const RunHistory& history) {
  drawBins(history.recent(kLossByNoise, kStepsAveraged), history);
}

QString NoisePlot::binName(size_t bin) const {
  const auto edge = [this](size_t at) {
    return formatNumber(static_cast<double>(at) / static_cast<double>(bins().size()));
  };
  return tr("Noise %1 to %2").arg(edge(bin), edge(bin + 1));
}

}  // namespace calotype::ui
