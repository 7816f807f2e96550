#pragma once

#include <QAbstractTableModel>
#include <QTableView>

#include "core/curves/config_diff.h"
#include "ui/overlay/overlaid_runs.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// A column of keys, and one of values for each run.
class SettingsDiffModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  struct Column {
    QString label;
    int place = 0;
  };

  void present(QList<Column> runs, std::vector<ComparedSetting> settings);

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  QList<Column> runs_;
  std::vector<ComparedSetting> settings_;
};

/// The settings of the chosen runs: those that differ, or all.
class SettingsDiff : public QFrame {
  Q_OBJECT

 public:
  explicit SettingsDiff(const OverlaidRuns* runs);

  QAction* showAll() const { return showAll_; }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void reload();
  void present();
  void presentNothing(const QString& title, const QString& advice);

  const OverlaidRuns* runs_;
  SettingsDiffModel model_;
  QAction* showAll_;
  QLabel* summary_;
  QTableView* table_;
  EmptyState* empty_;
  std::optional<std::vector<ComparedSetting>> settings_;  ///< of the runs that are chosen now
  int readings_ = 0;
};

}  // namespace calotype::ui
