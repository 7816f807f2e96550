#pragma once

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class CheckpointsPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit CheckpointsPage(RunListModel* runs);
  void showRun(const fs::path&);

 signals:
  void compareAsked(const ModelChoices& models);
  void playAsked(const ModelChoice& model);
  void runChosen(const fs::path& run);
  void draftAsked(const QString& yaml);
};

}  // namespace calotype::ui
