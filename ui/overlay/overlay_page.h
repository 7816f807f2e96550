#pragma once

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class OverlayPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit OverlayPage(RunListModel* runs);
  void addRun(const fs::path&);

 signals:
  void runChosen(const fs::path& run);
};

}  // namespace calotype::ui
