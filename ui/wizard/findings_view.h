#pragma once

#include <QProgressBar>

#include "ui/widgets/banner.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/row_table.h"
#include "ui/wizard/draft_check.h"
#include "ui/wizard/findings.h"

namespace calotype::ui {

/// What a check found and foresees, or how far it is.
class FindingsView : public QFrame {
  Q_OBJECT

 public:
  explicit FindingsView(DraftCheck* check);

  struct Context {
    Placement placement;
    bool mayDownload = false;
    bool isDataOnHost = false;
    QString missing;  ///< what must be chosen before there is anything to check
  };
  void present(const Context& context);

 private:
  void refresh();
  void showVerdict(bool hasReport);
  void showReport();
  void showTime();

  DraftCheck* check_;
  Context context_;
  Banner* verdict_;
  QPushButton* fit_;
  QPushButton* download_;
  QToolButton* again_;
  QPushButton* cancel_;
  QProgressBar* busy_;
  EmptyState* empty_;
  QFormLayout* facts_;
  QLabel* time_;
  QPushButton* measure_;
  QLabel* warnings_;
  QLabel* skippedTitle_;
  RowTable* skipped_;
  QScrollArea* report_ = nullptr;
  std::pair<Json, Placement> shown_;
};

}  // namespace calotype::ui
