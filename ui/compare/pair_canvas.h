#pragma once

#include <QWidget>

#include <array>

#include "ui/compare/compare_model.h"
#include "ui/compare/lens.h"

namespace calotype::ui {

/// Two cells of a row, as large as fits.
class PairCanvas : public QWidget {
  Q_OBJECT

 public:
  enum class Mode { Wipe, Difference, SideBySide };

  PairCanvas(const QString& name, Mode mode, const CompareModel* model, Lens* lens);

  void setPair(int row, int left, int right);
  /// From 0, all of the right one, to 1.
  void setWipe(double share);
  void setGain(int gain);
  /// Side by side each has its own, and otherwise they share the first's.
  QRect pictureRect(int side = 0) const;

 signals:
  void wiped(double share);
  /// The mean absolute difference in levels of 255, before the gain. Negative without two pictures.
  void measured(double levels);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  const CellPictures* cellOf(int side) const { return model_->pictures(row_, columns_.at(side)); }
  bool dragWipe(const QEvent* event);
  void paintWipe(QPainter& painter, const QImage& left, const QImage& right) const;
  const QImage& differenceOf(const QImage& left, const QImage& right);

  Mode mode_;
  const CompareModel* model_;
  Lens* lens_;
  int row_ = -1;
  std::array<int, 2> columns_ = {};
  double wipe_ = 0.5;
  bool isWiping_ = false;
  int gain_ = 1;
  QImage difference_;
  std::array<qint64, 3> differenceKey_ = {};
};

}  // namespace calotype::ui
