#pragma once

#include "ui/models/queue_model.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/host_box.h"
#include "ui/widgets/row_table.h"

namespace calotype::ui {

/// The jobs in a machine's queue: which have its GPUs, and what the others wait for.
class QueuePage : public QWidget {
  Q_OBJECT

 public:
  explicit QueuePage(HostModel* hosts);

 signals:
  void runChosen(const fs::path& run);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void watch();
  void showListing();
  void refreshButtons();
  std::optional<RunStatus> chosenJob() const;

  HostModel* hosts_;
  QueueModel queue_;
  ElidedLabel* summary_;
  HostBox* machine_;
  QPushButton* open_;
  QPushButton* remove_;
  Banner* lost_;
  Banner* refusal_;
  RowTable* jobs_;
  EmptyState* empty_;
};

}  // namespace calotype::ui
