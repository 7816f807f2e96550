#include "ui/widgets/host_box.h"

#include <QStyledItemDelegate>

namespace calotype::ui {

HostBox::HostBox(const QString& name, const HostModel* hosts) {
  setAccessibleName(name);
  setProperty("role", "tall");
  setItemDelegate(new QStyledItemDelegate(this));
  setMinimumWidth(170);
  list(hosts->names());
  connect(hosts, &HostModel::hostsChanged, this, [this, hosts] { list(hosts->names()); });
  connect(this, &QComboBox::currentIndexChanged, this, &HostBox::hostChanged);
}

void HostBox::list(const QStringList& names) {
  const QString before = host();
  {
    const QSignalBlocker quiet(this);
    clear();
    addItem(tr("This machine"));
    for (const QString& name : names) addItem(name, name);
    setCurrentIndex(static_cast<int>(names.indexOf(before)) + 1);
  }
  if (host() != before) emit hostChanged();
}

}  // namespace calotype::ui
