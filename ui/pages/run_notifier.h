#pragma once

#include <QHash>

#include <functional>
#include <set>

#include "ui/models/run_list_model.h"

namespace calotype::ui {

/// Tells the desktop (org.freedesktop.Notifications) of each run that finishes, fails or is lost while this
/// lives.
class RunNotifier : public QObject {
  Q_OBJECT

 public:
  RunNotifier(RunListModel* runs, QObject* parent);

  bool isEnabled() const { return isEnabled_; }
  /// It is remembered for the next start.
  void setEnabled(bool isEnabled);

 signals:
  void clicked(const fs::path& run);

 private slots:
  void onActionInvoked(uint notification, const QString& action);

 private:
  void look();
  void tell(const RunStatus& run);
  void call(const QString& method, const QVariantList& arguments,
            const std::function<void(const QVariant&)>& done);

  RunListModel* runs_;
  double since_;
  bool hasBus_;
  bool isEnabled_;
  std::set<fs::path> seenUnderWay_;
  std::set<std::pair<fs::path, int64_t>> endedAttempts_;
  QHash<uint, fs::path> notifications_;
};

}  // namespace calotype::ui
