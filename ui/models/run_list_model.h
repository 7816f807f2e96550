#pragma once

#include <QAbstractListModel>
#include <QStringList>
#include <QTimer>

#include <vector>

#include "core/run/status.h"

namespace calotype::ui {

/// Every known run, newest first, kept up to date from the background. Rows are changed in place, so a view's
/// selection stays.
class RunListModel : public QAbstractListModel {
  Q_OBJECT

 public:
  explicit RunListModel(QObject* parent = nullptr);

  int rowCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;

  const RunStatus& statusAt(int row) const { return runs_.at(row); }
  /// One for each row, as of the last refreshed().
  const QStringList& distinctNames() const { return names_; }
  QModelIndex indexOf(const fs::path& run) const;
  /// Looks now instead of within a second.
  void refresh();

 signals:
  void refreshed();

 private:
  void apply(std::vector<RunStatus> runs);

  std::vector<RunStatus> runs_;
  QStringList names_;
  QTimer timer_;
  bool listing_ = false;
};

/// distinct_names(), each on one line and none empty. For the background.
QStringList distinctRunNames(const std::vector<RunStatus>& runs);
/// Whether it is a mirror that waits for news, and its host cannot be reached.
bool isOutOfReach(const RunStatus& status);
/// "lab, box", or nothing for a run of this machine.
QString hostsText(const RunStatus& status);
/// "Running", "Lost"...
QString stateTitle(const RunStatus& status);
/// "120 / 1,000", or nothing while the length is unknown.
QString progressText(const RunStatus& status);
/// From 0 to 1.
double progressShare(const RunStatus& status);

}  // namespace calotype::ui
