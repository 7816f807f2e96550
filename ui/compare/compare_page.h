#pragma once

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class ComparePage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit ComparePage(RunListModel* runs);
  void compare(const ModelChoices&);
};

}  // namespace calotype::ui
