#pragma once

#include <QDialog>
#include <QSortFilterProxyModel>

#include "ui/checkpoints/checkpoint_model.h"
#include "ui/checkpoints/tensor_histogram.h"
#include "ui/checkpoints/tensor_model.h"
#include "ui/checkpoints/whole_row_view.h"

namespace calotype::ui {

/// A window on the tensors of one checkpoint, a role at a time. It deletes itself when closed.
class TensorInspector : public QDialog {
  Q_OBJECT

 public:
  TensorInspector(const CheckpointRow& row, QWidget* parent);

 private:
  void showProgress();
  void showChosen();

  TensorModel* tensors_;
  QSortFilterProxyModel* found_;
  WholeRowView* table_;
  TensorHistogram* histogram_;
  ElidedLabel* summary_;
};

}  // namespace calotype::ui
