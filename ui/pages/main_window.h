#pragma once

#include <QMainWindow>
#include <QStackedWidget>

#include "ui/models/config_document.h"
#include "ui/models/device_model.h"
#include "ui/models/host_model.h"
#include "ui/models/mirror_keeper.h"
#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"

namespace calotype::ui {

class Banner;
class CheckpointsPage;
class ComparePage;
class PlaygroundPage;
class OverlayPage;
class DataPage;
class EditorPage;
class LaunchDialog;
class MonitorPage;
class QueuePage;
class RunNotifier;
class SessionMemory;
class Sidebar;
class WelcomePage;
class WizardPage;

/// Wires the sidebar, the pages and the menus together.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow();
  ~MainWindow() override;

  /// Opens a config file, or a run given by its folder or its name.
  void open(const QString& target);
  /// For before it is shown. Brings back the last session, whose page gives way to `target` if there is one,
  /// and remembers this one.
  void resumeSession(const QString& target = {});

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  // In main_menus.cpp.
  QList<QAction*> makeOpeners();
  void makeMenus(const QList<QAction*>& openers);
  QAction* makeWindowAction(const QString& text, const QString& icon, const QString& keys,
                            const std::function<void()>& act);
  void makePlaces(QMenu* menu);
  void switchFocus();
  void makeThemeActions(QMenu* menu);
  void browse(const QString& title, bool forRun);

  void makePages(const QList<QAction*>& openers);
  void connectNewRuns();
  void connectWorkbench();
  QWidget* pageNamed(const QString& key) const;
  void showPage(QWidget* page);
  void showRun(const fs::path& run);
  /// With the config that is open, or else the last session's, or else a new one.
  void showEditor();
  void editConfig(const fs::path& file);
  void editDraft(const QString& yaml);
  void play(const ModelChoice& model);
  void editHosts(QWidget* over);
  void reportFailure(const QString& message);
  QWidget* pageWithUnsavedWork() const;

  RunListModel runs_{this};
  MirrorKeeper mirrors_{&runs_};
  DeviceModel devices_{this};
  HostModel hosts_{this};
  ConfigDocument config_{this};
  Sidebar* sidebar_ = nullptr;
  Banner* failure_ = nullptr;
  QStackedWidget* pages_ = nullptr;
  WelcomePage* welcome_ = nullptr;
  WizardPage* wizard_ = nullptr;
  EditorPage* editor_ = nullptr;
  MonitorPage* monitor_ = nullptr;
  QueuePage* queue_ = nullptr;
  CheckpointsPage* checkpoints_ = nullptr;
  ComparePage* compare_ = nullptr;
  PlaygroundPage* playground_ = nullptr;
  OverlayPage* overlay_ = nullptr;
  DataPage* data_ = nullptr;
  LaunchDialog* launch_ = nullptr;
  RunNotifier* notifier_ = nullptr;
  SessionMemory* session_ = nullptr;
  QHash<QWidget*, QAction*> places_;
  QList<QWidget*> givenUp_;  ///< pages whose unsaved work no longer stands in the way of closing
};

}  // namespace calotype::ui
