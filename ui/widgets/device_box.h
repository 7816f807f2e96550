#pragma once

#include <QComboBox>

#include "ui/models/device_model.h"

namespace calotype::ui {

/// Chooses where a run is launched.
class DeviceBox : public QComboBox {
  Q_OBJECT

 public:
  explicit DeviceBox(DeviceModel* devices);

  /// For `calotype train`.
  QStringList arguments() const { return currentData(DeviceModel::kArgumentsRole).toStringList(); }
};

}  // namespace calotype::ui
