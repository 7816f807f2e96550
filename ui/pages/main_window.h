#pragma once

#include <QMainWindow>
#include <QStackedWidget>

#include "ui/models/config_document.h"
#include "ui/models/device_model.h"
#include "ui/models/host_model.h"
#include "ui/models/mirror_keeper.h"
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
class Sidebar;
class WelcomePage;

/// Wires the sidebar, the pages and the menus together.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow();
  ~MainWindow() override;

  /// Opens a config file, or a run given by its folder or its name.
  void open(const QString& target);

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  QList<QAction*> makeOpeners();
  void makeMenus(const QList<QAction*>& openers);
  void makeThemeActions(QMenu* menu);
  void browse(const QString& title, bool forRun);
  void showPage(QWidget* page);
  void showRun(const fs::path& run);
  void editConfig(const fs::path& file);
  void editHosts(QWidget* over);
  void reportFailure(const QString& message);

  RunListModel runs_{this};
  MirrorKeeper mirrors_{&runs_};
  DeviceModel devices_{this};
  HostModel hosts_{this};
  ConfigDocument config_{this};
  Sidebar* sidebar_ = nullptr;
  Banner* failure_ = nullptr;
  QStackedWidget* pages_ = nullptr;
  WelcomePage* welcome_ = nullptr;
  EditorPage* editor_ = nullptr;
  MonitorPage* monitor_ = nullptr;
  QueuePage* queue_ = nullptr;
  CheckpointsPage* checkpoints_ = nullptr;
  ComparePage* compare_ = nullptr;
  PlaygroundPage* playground_ = nullptr;
  OverlayPage* overlay_ = nullptr;
  DataPage* data_ = nullptr;
  LaunchDialog* launch_ = nullptr;
  QHash<QWidget*, QAction*> places_;
  bool mayClose_ = false;
};

}  // namespace calotype::ui
