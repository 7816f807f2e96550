#pragma once

#include <QAbstractListModel>
#include <QImage>

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "ui/models/model_choice.h"
#include "ui/playground/draw_values.h"

namespace calotype::ui {

/// The files of one denoising step. Either may be missing. A clip's has `rows` frames, from top to bottom.
struct DrawnStep {
  QString estimate;
  QString state;
  int rows = 1;
  double noiseLevel = 0;
  QString expert;
};

/// A picture or a clip, from the moment that it is asked for. All but its thumbnail stays on disk.
struct Drawing {
  int id = 0;
  ModelChoice model;
  std::shared_ptr<const Json> facts;  ///< the `ready` message of that model
  DrawValues values;
  QString caption;  ///< the prompt or the class
  QString details;  ///< "Seed 3 · 32×32 · 20 steps"
  int stepsDone = 0;
  int stepCount = 0;
  std::map<int, DrawnStep> steps;  ///< those that have a picture, by the steps done before
  QStringList files;               ///< the picture or a clip's frames, once it is finished
  QString clip;
  double frameRate = 0;
  double seconds = 0;
  QImage thumbnail;

  bool isFinished() const { return !files.isEmpty(); }
};

/// The drawings of one sitting, newest first.
class DrawingList : public QAbstractListModel {
  Q_OBJECT

 public:
  int rowCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;

  const Drawing& at(int row) const { return drawings_.at(row); }
  /// Invalid if it is gone.
  QModelIndex indexOf(int id) const;
  void prepend(Drawing drawing);
  /// These two do nothing if it is gone.
  void change(int id, const std::function<void(Drawing&)>& edit);
  void remove(int id);

 private:
  std::deque<Drawing> drawings_;
};

}  // namespace calotype::ui
