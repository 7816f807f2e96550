#pragma once

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class PlaygroundPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit PlaygroundPage(RunListModel* runs);
  void choose(const ModelChoice&);
};

}  // namespace calotype::ui
