#pragma once

#include "ui/checkpoints/checkpoint_model.h"
#include "ui/checkpoints/checkpoint_thumbnails.h"
#include "ui/checkpoints/whole_row_view.h"

namespace calotype::ui {

/// The selection and the scrolling stay with their checkpoints as the list changes.
class CheckpointTable : public WholeRowView {
  Q_OBJECT

 public:
  explicit CheckpointTable(CheckpointModel* model);

  /// From top to bottom.
  CheckpointRows chosenRows() const;
  /// The chosen row that the keyboard is on, or else the first; null if none is chosen.
  const CheckpointRow* leadingRow() const;
  /// False if the table does not show it.
  bool choose(const QString& path);
  const CheckpointThumbnails& thumbnails() const { return thumbnails_; }

 signals:
  void choiceChanged();
  void pinClicked(const CheckpointRow& row);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  struct Place {
    QSet<QString> chosen;
    QString current;
    int currentRow = 0;
    QString top;
    int topRow = 0;
    int scrolled = 0;
  };

  std::vector<int> chosenNumbers() const;
  void notePlace();
  void returnToPlace();
  void fitColumns();

  CheckpointModel* model_;
  CheckpointThumbnails thumbnails_;
  Place place_;
  bool hasHosts_ = false;
};

}  // namespace calotype::ui
