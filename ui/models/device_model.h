#pragma once

#include <QStandardItemModel>

#include "core/base/json.h"

namespace calotype::ui {

/// Where a run can be launched: as its config says, on the CPU, or on one of the GPUs.
class DeviceModel : public QStandardItemModel {
  Q_OBJECT

 public:
  /// The arguments of `calotype train` that choose the device.
  static constexpr int kArgumentsRole = Qt::UserRole;

  explicit DeviceModel(QObject* parent = nullptr);

  /// Asks `calotype doctor`. Until it answers there are no GPUs to choose.
  void discover();
  void applyReport(const Json& doctor);

 private:
  void addDevice(const QString& name, const QString& details, const QStringList& arguments);
};

}  // namespace calotype::ui
