#pragma once

#include <QListView>

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/playground/draw_form.h"
#include "ui/playground/drawing_view.h"
#include "ui/playground/playground_session.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/model_picker.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

/// Draws from a model that stays loaded, and shows it denoise.
class PlaygroundPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit PlaygroundPage(RunListModel* runs);

  /// Loads it.
  void choose(const ModelChoice& model);
  /// Loads the newest checkpoint of a run, fetching it if need be.
  void chooseNewest(const fs::path& run) { picker_->chooseNewestOf(run); }
  QVariantMap state() const override;
  /// Fills the form. The model is loaded by the first draw, since its memory may be needed elsewhere by now.
  void restore(const QVariantMap& state) override;
  void stopWork() override { session_.unload(); }
  PlaygroundSession& session() { return session_; }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void layOut();
  QListView* makeHistory();
  void load(const ModelChoice& model);
  void describe(const ModelChoice& model, std::shared_ptr<const Json> facts);
  void draw();
  void bringBack(const Drawing& drawing);
  void save();
  void copyCommand();
  void notify(const QString& text);
  const Drawing* currentDrawing();
  void refresh();

  PlaygroundSession session_;
  ModelChoice model_;
  QString describedModel_;  ///< the one that `facts_` and the form are for
  std::shared_ptr<const Json> facts_;
  bool drawsOnceLoaded_ = false;
  bool hasListedGpus_ = false;
  bool isFollowingList_ = false;  ///< the current drawing is changing by no choice of the user's

  QAction* draw_;
  QAction* cancel_;
  QAction* save_;
  QAction* copy_;
  QAction* unload_;
  ElidedLabel* status_;
  QLabel* notice_;
  QTimer noticeTimer_;
  Banner* problem_;
  ModelPicker* picker_;
  DrawForm* form_;
  QPushButton* drawButton_;
  QPushButton* cancelButton_;
  DrawingView* view_;
  QListView* history_;
};

}  // namespace calotype::ui
