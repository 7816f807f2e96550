#pragma once

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class DataPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit DataPage(RunListModel* runs);
  void showRun(const fs::path&);
  void showConfig(const fs::path&);
};

}  // namespace calotype::ui
