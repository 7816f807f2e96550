#pragma once

#include <QListView>

#include "ui/models/qt_text.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// The studio's places, and every run with its state and progress.
class Sidebar : public QFrame {
  Q_OBJECT

 public:
  explicit Sidebar(RunListModel* runs);

  /// A group of places above the runs.
  void addPlaces(const QList<QAction*>& actions);
  /// Places that share one line below the runs.
  void addMinorPlaces(const QList<QAction*>& actions);
  void addFooterButton(QAction* action);
  /// Marks a run as the one shown, as soon as it is listed. An empty path marks none.
  void setCurrentRun(const fs::path& run);
  void focusRuns() { list_->setFocus(Qt::ShortcutFocusReason); }

 signals:
  void runChosen(const fs::path& run);

 private:
  void showRuns();

  RunListModel* runs_;
  QListView* list_;
  EmptyState* empty_;
  QVBoxLayout* places_;
  QHBoxLayout* minorPlaces_;
  QHBoxLayout* footer_;
  fs::path current_;
};

/// The name of the theme's colour for a run's state.
QString stateColor(const RunStatus& status);

}  // namespace calotype::ui
