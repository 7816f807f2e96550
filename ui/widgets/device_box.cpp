#include "ui/widgets/device_box.h"

#include <QStyledItemDelegate>

namespace calotype::ui {

DeviceBox::DeviceBox(DeviceModel* devices) {
  setAccessibleName(tr("Train on"));
  setToolTip(tr("The device to train on"));
  setProperty("role", "tall");
  setModel(devices);
  setItemDelegate(new QStyledItemDelegate(this));
  setSizeAdjustPolicy(AdjustToContents);
  setFocusPolicy(Qt::TabFocus);
}

}  // namespace calotype::ui
