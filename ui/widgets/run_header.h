#pragma once

#include <QProgressBar>

#include "ui/models/run_watcher.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// A run's name, state and progress, the controls that its state allows, and why it is in that state.
class RunHeader : public QWidget {
  Q_OBJECT

 public:
  explicit RunHeader(RunWatcher* watcher);

  /// For a menu. They are disabled while the header is hidden.
  const QList<QAction*>& controls() const { return controls_; }

 signals:
  void editAsked();

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QAction* addControl(const QString& text, const QIcon& icon, const QString& keys, const QString& tip);
  QAction* addCommand(const QString& verb, const QString& text, const QIcon& icon, const QString& keys,
                      const QString& tip);
  void send(const QString& verb, const QStringList& options = {});
  void askForChanges();
  void editPreviews();
  void confirmForcedStop();
  void refresh();
  void refreshControls();
  void explainState(const RunStatus& status);
  void explainConnection(const RunStatus& status);

  RunWatcher* watcher_;
  QList<QAction*> controls_;
  ElidedLabel* name_;
  QLabel* state_;
  ElidedLabel* summary_;
  QLabel* notice_;
  QProgressBar* progress_;
  Banner* connection_;
  Banner* reason_;
  Banner* refusal_;
  QAction* resume_;
  QAction* amend_;
  QAction* pause_;
  QAction* stop_;
  QAction* save_;
  QAction* preview_;
  QAction* editPreviews_;
  QAction* cancel_;
  QAction* fetch_;
  QAction* forceStop_;
  QAction* edit_;
  QAction* reveal_;
  QPushButton* resumeButton_;
  QPushButton* amendButton_;
  QPushButton* forceButton_;
  QPushButton* cancelButton_;
  QToolButton* fetchButton_;
  QPushButton* retryButton_;
  QList<QAbstractButton*> liveButtons_;  ///< the first is Pause
  QTimer noticeTimer_;
};

}  // namespace calotype::ui
