#pragma once

#include <functional>

#include "core/curves/run_history.h"
#include "ui/widgets/plot_card.h"

namespace calotype::ui {

/// What the plots of a page share. The range is along `axis`.
struct PlotView {
  double from = 0;
  double to = 1;
  double smoothing = 0;
  bool isLog = false;
  bool isRelative = false;  ///< heat maps show each noise level against its start
  CurveAxis axis = CurveAxis::Step;

  bool operator==(const PlotView&) const = default;
};

/// Where a run's checkpoints and resumes are drawn.
struct RunMarks {
  std::vector<double> checkpoints;
  std::vector<double> resumes;
  QColor color;
};

/// "Step 1,200", "3m 05s", "64,000 samples"
QString positionText(CurveAxis axis, double position);

/// A plot along training. The mouse and the keys move its cursor, and ask to zoom, pan or pick.
class RangePlot : public PlotCard {
  Q_OBJECT

 public:
  const PlotView& view() const { return view_; }
  /// One for each run, as last drawn.
  const std::vector<RunMarks>& marks() const { return marks_; }
  void setCursorAt(std::optional<double> position);
  /// In the canvas's coordinates.
  QPointF pixelOf(const CurvePoint& point) const;

 signals:
  void hovered(std::optional<double> position);
  /// A click, or Return at the cursor.
  void picked(double position);
  void rangeAsked(double from, double to);
  void resetAsked();
  /// It has drawn only the start of a long smoothed line.
  void drawAgainAsked();

 protected:
  using Format = std::function<QString(double)>;
  enum class Dots { None, Discs, Rings, CrossesAlone };
  struct CursorDot {
    CurvePoint point;
    QColor color;
  };

  explicit RangePlot(const QString& title);

  /// Takes away the lines and marks.
  void beginDrawing(const PlotView& view);
  void endDrawing();
  /// What the view shows of a series, with a few points a pixel.
  Curve visiblePart(const RunHistory& history, const StepSeries& series) const;
  /// A log axis would hide such a series, so its plot stays linear.
  static bool goesBelowZero(const StepSeries& series);
  void addLine(const Curve& curve, const QPen& pen, Dots dots = Dots::None);
  /// A smoothed line over the pale one of its raw values.
  void addTrace(const Curve& line, const Curve& raw, QColor color, double paleness = 0.28);
  void addMarks(const RunHistory& history, const QColor& color);
  /// With `clipsSpikes`, a huge one runs off the top.
  void fitValues(const std::vector<Curve>& curves, const Format& format, bool clipsSpikes, bool hasZero);
  /// From 0 to 1, with these labels and with room for the marks below.
  void setUnitAxis(const QMap<double, QString>& labels);
  /// The value at a share of the way up.
  double valueAt(double share) const;
  /// Leaves room to the right of the axes, and above them.
  void reserveRoom(int right, int top);
  QRectF axesArea() const;

  std::optional<double> cursorAt() const { return cursor_; }
  /// The value that the mouse or the keys point at, if it is in this plot that they do.
  std::optional<double> pointedValue() const { return pointed_; }
  /// Calls showCursor() for cursorAt().
  virtual void placeCursor() = 0;
  /// The bubble shows only in the plot that is pointed at, and also names the marks there.
  void showCursor(std::optional<double> position, std::vector<CursorDot> dots, QString bubble);
  virtual void paintUnderLines(QPainter& /*painter*/) const {}
  /// Is painted again whenever the cursor moves.
  virtual void paintWithCursor(QPainter& /*painter*/) const {}

  void hover(std::optional<QPointF> position) override;
  bool eventFilter(QObject* watched, QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void paintMarks(QPainter& painter) const;
  void paintCursor(QPainter& painter) const;
  void zoomAround(double position, double notches);
  /// Puts the keyboard's cursor somewhere, and pans if that is out of view.
  void steerTo(double position);
  void dropCursor();

  PlotView view_;
  std::vector<RunMarks> marks_;
  std::optional<double> cursor_;
  std::optional<double> pointed_;
  std::optional<double> cursorLine_;
  std::vector<CursorDot> cursorDots_;
  std::optional<double> grabbed_;     ///< while a button is down
  std::optional<double> pressPixel_;  ///< until the press has become a drag
  bool isSteered_ = false;            ///< the cursor is the keyboard's
};

}  // namespace calotype::ui
