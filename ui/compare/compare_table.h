#pragma once

#include <QTableView>

#include "ui/compare/compare_model.h"
#include "ui/compare/lens.h"

namespace calotype::ui {

/// The cells under their columns' and rows' titles, as large as lets every column and a few rows be seen.
class CompareTable : public QTableView {
  Q_OBJECT

 public:
  CompareTable(CompareModel* model, Lens* lens);

  /// In the viewport. Empty if the cell has no picture.
  QRect pictureRect(const QModelIndex& cell) const;

 protected:
  bool viewportEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fitCells();

  CompareModel* model_;
  Lens* lens_;
};

}  // namespace calotype::ui
