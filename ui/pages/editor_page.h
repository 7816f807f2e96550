#pragma once

#include <QListWidget>

#include <functional>

#include "ui/models/config_document.h"
#include "ui/models/launcher.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/config_form.h"
#include "ui/widgets/device_box.h"
#include "ui/widgets/yaml_editor.h"

namespace calotype::ui {

/// One config as a form and as text, with its problems, and the button that trains it.
class EditorPage : public QWidget {
  Q_OBJECT

 public:
  EditorPage(ConfigDocument* config, DeviceModel* devices);

  /// For menus. They are disabled while the page is hidden.
  QList<QAction*> fileActions() const { return {save_, saveAs_}; }
  QList<QAction*> trainActions() const { return {train_, options_}; }

  /// By its DeviceBox::arguments().
  void chooseDevice(const QStringList& arguments);
  /// Calls `proceed` at once if there are no unsaved edits; otherwise once the user has saved or discarded
  /// them, if ever.
  void guardEdits(const std::function<void()>& proceed);

 signals:
  void launched(const fs::path& run);
  void optionsAsked();
  /// The user is being asked about the config, and should see it.
  void attentionNeeded();

 protected:
  bool event(QEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QWidget* makeTextCard();
  void save();
  void saveAs();
  void refreshHeader();
  void refreshProblems();
  void goToProblem(int row);

  ConfigDocument* config_;
  Launcher launcher_;
  ElidedLabel* title_;
  ElidedLabel* subtitle_;
  Banner* failure_;
  ConfigForm* form_;
  YamlEditor* text_;
  QWidget* fineIcon_;
  QWidget* faultIcon_;
  QLabel* verdict_;
  QListWidget* problems_;
  DeviceBox* device_;
  QAction* save_;
  QAction* saveAs_;
  QAction* options_;
  QAction* train_;
  std::function<void()> afterSave_;
};

}  // namespace calotype::ui
