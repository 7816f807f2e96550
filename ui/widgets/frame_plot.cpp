#include "ui/widgets/frame_plot.h"

#include <QMap>

namespace calotype::ui {
namespace {

constexpr size_t kMostFrameTicks = 9;

}  // namespace

FramePlot::FramePlot() : BinPlot(tr("Loss by latent frame")) {}

void FramePlot::draw(const RunHistory& history) {
  drawBins(history.recent(kLossByFrame, kStepsAveraged), history);
  const size_t frames = bins().size();
  QMap<double, QString> labels;
  for (size_t frame = 0; frame < frames; frame += (frames + kMostFrameTicks - 1) / kMostFrameTicks)
    labels[(static_cast<double>(frame) + 0.5) / static_cast<double>(frames)] = QString::number(frame + 1);
  setTicks(labels);
}

QString FramePlot::binName(size_t bin) const {
  return tr("Latent frame %1").arg(bin + 1);
}

}  // namespace calotype::ui
