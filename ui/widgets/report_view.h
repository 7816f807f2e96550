#pragma once

#include "ui/models/host_model.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/log_view.h"

namespace calotype::ui {

/// What a connection test found, or how an installation goes.
class ReportView : public QFrame {
  Q_OBJECT

 public:
  ReportView();

  void present(const MachineReport& report);
  void addBuildOutput(const QString& line) { output_->addLines(line); }

 private:
  Banner* verdict_;
  EmptyState* empty_;
  QFormLayout* facts_;
  QScrollArea* factsArea_;
  LogView* output_;
};

}  // namespace calotype::ui
