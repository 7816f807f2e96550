#pragma once

#include "ui/checkpoints/checkpoint_model.h"
#include "ui/widgets/clip_player.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// The first samples of a checkpoint's preview. Clips play.
class CheckpointPreview : public QWidget {
  Q_OBJECT

 public:
  CheckpointPreview();

  void showRow(const CheckpointRow& row);

 private:
  struct Samples {
    QList<QList<QImage>> frames;  ///< of each sample
    QStringList captions;
    int columns = 0;
    double frameRate = 0;
  };
  /// A folder, and the checkpoint's id: a run that goes back draws its steps again.
  using Source = std::pair<fs::path, std::string>;

  static Samples readSamples(const fs::path& folder);
  void load();
  void present(Samples samples);
  QList<QImage> picturesAt(int frame) const;

  PictureGrid* grid_;
  ClipPlayer* player_;
  EmptyState* empty_;
  QLabel* caption_;
  Samples samples_;
  std::optional<Source> wanted_;
  QString wantedCaption_;
  bool isLoading_ = false;
};

}  // namespace calotype::ui
