#pragma once

#include "ui/checkpoints/checkpoint_note.h"
#include "ui/checkpoints/checkpoint_preview.h"

namespace calotype::ui {

/// All that is known of one checkpoint.
class CheckpointDetails : public QFrame {
  Q_OBJECT

 public:
  /// The actions become buttons beside the title.
  explicit CheckpointDetails(const QList<QAction*>& actions);

  /// Null shows that nothing is chosen.
  void showRow(const CheckpointRow* row);
  CheckpointNote* note() const { return note_; }

 private:
  QLabel* addFact(const QString& name);
  void setFact(QLabel* fact, const QString& text);

  EmptyState* empty_;
  QWidget* content_;
  ElidedLabel* title_;
  ElidedLabel* run_;
  QLabel* problem_;
  CheckpointPreview* preview_;
  CheckpointNote* note_;
  QFormLayout* facts_;
  QLabel* validation_;
  QLabel* scores_;
  QLabel* roles_;
  QLabel* saved_;
  QLabel* place_;
  QLabel* needs_;
};

}  // namespace calotype::ui
