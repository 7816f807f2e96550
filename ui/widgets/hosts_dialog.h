#pragma once

#include <QDialog>
#include <QListWidget>

#include "ui/widgets/report_view.h"

namespace calotype::ui {

/// Adds, changes and removes the profiles of hosts, tests their connections and installs Calotype on them.
class HostsDialog : public QDialog {
  Q_OBJECT

 public:
  HostsDialog(HostModel* hosts, QWidget* parent);

  /// Saves what was typed, and stays open if that is refused.
  void accept() override;

 private:
  void arrange();
  Host typed() const;
  /// Calls `proceed` once the form's profile is saved, or at once if nothing in it has changed.
  void saveThen(const std::function<void()>& proceed);
  void confirmInstall();
  void listHosts();
  /// A name that no host has starts a new one.
  void edit(const QString& name);
  void refresh();

  HostModel* hosts_;
  Host saved_;  ///< what the form started from; without a name, a new host
  QListWidget* list_;
  QPushButton* add_;
  QPushButton* remove_;
  QLineEdit* name_;
  QList<QLineEdit*> settings_;  ///< in the order of kHostSettings
  QPushButton* test_;
  QPushButton* install_;
  ReportView* report_;
  Banner* failure_;
};

}  // namespace calotype::ui
