#pragma once

#include <QComboBox>

#include "ui/models/host_model.h"

namespace calotype::ui {

/// Chooses this machine or a host.
class HostBox : public QComboBox {
  Q_OBJECT

 public:
  HostBox(const QString& name, const HostModel* hosts);

  /// Empty for this machine.
  QString host() const { return currentData().toString(); }

 signals:
  void hostChanged();

 private:
  void list(const QStringList& names);
};

}  // namespace calotype::ui
