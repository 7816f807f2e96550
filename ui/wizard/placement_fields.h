#pragma once

#include <QCheckBox>

#include "ui/models/commands.h"
#include "ui/models/launch_choices.h"
#include "ui/widgets/device_box.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/host_box.h"
#include "ui/wizard/findings.h"

namespace calotype::ui {

/// The rows of a form that say where a run trains: the machine, its device, and the copy of the data.
class PlacementFields : public QObject {
  Q_OBJECT

 public:
  PlacementFields(HostModel* hosts, QFormLayout* form, QObject* parent);

  /// Asks the chosen machine what it has.
  void examine();
  void choose(const QString& host, bool copiesData);

  QString host() const { return machine_->host(); }
  bool copiesData() const { return copy_->isChecked(); }
  Placement placement() const;
  QStringList checkOptions() const;
  QStringList trainOptions() const;
  LaunchChoices launchChoices() const;
  /// As DeviceBox::arguments().
  QStringList device() const { return device_->arguments(); }

 signals:
  void changed();
  void hostsAsked();

 private:
  /// Null for the CPU.
  Json chosenGpu() const;
  void showMachine(const Json& doctor, const QString& summary);

  QFormLayout* form_;
  DeviceModel devices_;
  HostBox* machine_;
  QLabel* summary_;
  DeviceBox* device_;
  QCheckBox* copy_;
  Json doctor_;  ///< null until the machine has answered
  CommandHandle question_;
};

}  // namespace calotype::ui
