#pragma once

#include <optional>

#include "ui/widgets/elements.h"

class QCPItemText;
class QCustomPlot;

namespace calotype::ui {

/// A plot in the theme's colours, under a title and a reading.
class PlotCard : public QFrame {
  Q_OBJECT

 public:
  explicit PlotCard(const QString& title);

  QWidget* canvas() const;
  void setTitle(const QString& title);
  QString reading() const { return reading_->text(); }

 protected:
  QCustomPlot& plot() const { return *plot_; }
  void setReading(const QString& text);
  /// Shows a note in place of the axes. Nothing brings them back.
  void setEmptyNote(const QString& note);
  /// Shows text at the top of the plot, on the side of `x` that has room. Nothing hides it.
  void setBubble(const QString& text, double x, double top = 4);
  /// Puts the bubble over what has been added to its layer since.
  void raiseBubble();
  /// Takes legendEntry()s, end to end.
  void setLegend(const QString& entries);
  static QString legendEntry(const QString& color, const QString& sign, const QString& text);
  /// Ticks for values from 0 to 1.
  void setPercentAxis();
  void replot();
  /// Only the layer "overlay", which holds the bubble.
  void replotOverlay();

  /// The mouse, in the canvas's coordinates; nothing when it has left.
  virtual void hover(std::optional<QPointF> position) = 0;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void applyTheme();

  QCustomPlot* plot_;
  ElidedLabel* heading_;
  ElidedLabel* reading_;
  QLabel* legend_;
  QCPItemText* note_;
  QCPItemText* bubble_;
};

}  // namespace calotype::ui
