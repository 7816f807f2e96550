#include "ui/widgets/heat_map.h"

#include <qcustomplot.h>

#include <algorithm>
#include <array>

#include "ui/widgets/elements.h"

namespace calotype::ui {
namespace {

constexpr int kGreyLevels = 256;
/// Even samples of the colour map viridis.
constexpr std::array<QRgb, 9> kHeatStops = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                            0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};

QList<QRgb> heatColors() {
  QCPColorGradient ramp;
  ramp.setLevelCount(kGreyLevels);
  for (size_t stop = 0; stop < kHeatStops.size(); ++stop)
    ramp.setColorStopAt(static_cast<double>(stop) / (kHeatStops.size() - 1), kHeatStops[stop]);
  QList<QRgb> colors;
  for (int level = 0; level < kGreyLevels; ++level) colors << ramp.color(level, {0, kGreyLevels - 1});
  return colors;
}

class HeatRamp : public QWidget {
 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QImage greys(kGreyLevels, 1, QImage::Format_Grayscale8);
    for (int level = 0; level < kGreyLevels; ++level) greys.bits()[level] = static_cast<uchar>(level);
    QPainter(this).drawImage(rect(), heatMapOf(greys));
  }
};

}  // namespace

QImage heatMapOf(const QImage& grey) {
  static const QList<QRgb> kColors = heatColors();
  QImage map = grey.convertToFormat(QImage::Format_Grayscale8);
  map.reinterpretAsFormat(QImage::Format_Indexed8);
  map.setColorTable(kColors);
  return map.convertToFormat(QImage::Format_RGB32);
}

QColor heatColor(double share) {
  static const QList<QRgb> kColors = heatColors();
  return kColors[qRound(std::clamp(share, 0.0, 1.0) * (kGreyLevels - 1))];
}

QWidget* makeHeatLegend() {
  auto* ramp = new HeatRamp;
  ramp->setFixedSize(36, 6);
  return makeHolder(makeRow(
      {nullptr, makeLabel(QObject::tr("none"), "help"), ramp, makeLabel(QObject::tr("all"), "help"), nullptr},
      3));
}

}  // namespace calotype::ui
