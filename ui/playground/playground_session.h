#pragma once

#include "core/base/files.h"
#include "ui/playground/drawing_list.h"
#include "ui/playground/model_worker.h"

namespace calotype::ui {

/// A loaded model and what it has drawn. The files are in a folder of the cache that goes with this object.
class PlaygroundSession : public QObject {
  Q_OBJECT

 public:
  PlaygroundSession();
  ~PlaygroundSession() override;

  /// Starts a worker, unless the one that runs would do.
  void load(const ModelChoice& model, const DrawValues& values);
  void unload();
  /// Loads its model if need be. `watched` is "estimate" or "state".
  void draw(Drawing drawing, const QString& watched);
  /// Ends the draw after its current step, or the loading at once.
  void cancel();

  bool hasWorker() const { return !worker_.arguments().isEmpty(); }
  bool isLoading() const { return isLoading_; }
  bool isDrawing() const { return drawn_ != 0; }
  /// What it is doing, or has loaded.
  const QString& status() const { return status_; }
  DrawingList& drawings() { return drawings_; }
  const ModelWorker& worker() const { return worker_; }

 signals:
  void changed();
  void described(const calotype::ui::ModelChoice& model, const calotype::Json& facts);
  void warned(const QString& message);
  void failed(const QString& message);

 private:
  void hear(const Json& message);
  void noteStep(int id, const Json& message);
  void finish(int id, const Json& message);
  void warnOf(const Json& message);
  void makeThumbnail(int id, const QString& file);
  void abandonDraw();
  void discard(int id);
  void setStatus(const QString& status);

  fs::path folder_;
  DrawingList drawings_;
  ModelWorker worker_;
  ModelChoice loaded_;
  QString status_;
  QString restingStatus_;
  bool isLoading_ = false;
  int lastId_ = 0;
  int drawn_ = 0;  ///< the id of the draw under way
};

}  // namespace calotype::ui
