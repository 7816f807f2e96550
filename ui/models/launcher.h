#pragma once

#include <QObject>
#include <QStringList>

#include "core/config/loader.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

/// Starts runs with `calotype train --detach`, one at a time. `options` are further arguments of it.
class Launcher : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;

  void trainFile(const fs::path& config, const QStringList& options);
  /// Trains text as it stands in an editor, saved or not.
  void trainText(const ConfigText& config, const QStringList& options);
  bool isBusy() const { return busy_; }

 signals:
  void busyChanged(bool busy);
  /// What the command prints on its way, such as that it is copying a dataset.
  void progressed(const QString& line);
  void launched(const fs::path& run);
  void failed(const QString& message);

 private:
  void setBusy(bool busy);
  void start(const fs::path& config, const QStringList& options, bool isDraft);
  void fail(const QString& message);

  bool busy_ = false;
};

}  // namespace calotype::ui
