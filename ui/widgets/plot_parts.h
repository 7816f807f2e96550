#pragma once

#include <qcustomplot.h>

#include <functional>

// What RangePlot adds to QCustomPlot.
namespace calotype::ui {

/// Ticks at 1, 2 or 5 times a power of ten.
class RoundTicker : public QCPAxisTicker {
 public:
  RoundTicker(std::function<QString(double)> format, int count, double leastStep);

 protected:
  double getTickStep(const QCPRange& range) override;
  QString getTickLabel(double tick, const QLocale& locale, QChar format, int precision) override;

 private:
  std::function<QString(double)> format_;
  double leastStep_;
};

/// Powers of ten, with 2 and 5 between them where there is room. A narrow range gets even ticks.
class DecadeTicker : public RoundTicker {
 public:
  using RoundTicker::RoundTicker;

 protected:
  QVector<double> createTickVector(double step, const QCPRange& range) override;
};

/// Whole seconds, minutes, hours or days.
class DurationTicker : public RoundTicker {
 public:
  using RoundTicker::RoundTicker;

 protected:
  double getTickStep(const QCPRange& range) override;
};

/// Draws dense lines quickly as pixels. As vectors it cuts itself to the axes, since Qt 6.4 writes no
/// clipping into an SVG.
class ClippedGraph : public QCPGraph {
 public:
  explicit ClippedGraph(QCustomPlot& plot) : QCPGraph(plot.xAxis, plot.yAxis) {}

 protected:
  void drawLinePlot(QCPPainter* painter, const QVector<QPointF>& lines) const override;
  void drawScatterPlot(QCPPainter* painter, const QVector<QPointF>& scatters,
                       const QCPScatterStyle& style) const override;
};

/// Whatever a function paints, on one of a plot's layers.
class PaintedLayer : public QCPLayerable {
 public:
  PaintedLayer(QCustomPlot& plot, const QString& layer, std::function<void(QPainter&)> paint)
      : QCPLayerable(&plot, layer), paint_(std::move(paint)) {}

 protected:
  void applyDefaultAntialiasingHint(QCPPainter* /*painter*/) const override {}
  void draw(QCPPainter* painter) override { paint_(*painter); }

 private:
  std::function<void(QPainter&)> paint_;
};

}  // namespace calotype::ui
