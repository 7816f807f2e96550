#pragma once

#include <QImage>
#include <QWidget>

namespace calotype::ui {

/// A grey picture in a ramp whose lightness rises evenly: dark violet for black, yellow for white.
QImage heatMapOf(const QImage& grey);

/// That ramp, from "none" to "all".
QWidget* makeHeatLegend();

}  // namespace calotype::ui
