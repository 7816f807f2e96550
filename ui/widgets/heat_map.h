#pragma once

#include <QImage>
#include <QWidget>

namespace calotype::ui {

/// A grey picture in a ramp whose lightness rises evenly: dark violet for black, yellow for white.
QImage heatMapOf(const QImage& grey);

/// The colour at a share of the way along that ramp.
QColor heatColor(double share);

/// That ramp, from "none" to "all".
QWidget* makeHeatLegend();

}  // namespace calotype::ui
