#pragma once

#include <QAbstractTableModel>

#include <memory>

#include "core/checkpoints/listing.h"
#include "ui/models/model_choice.h"

namespace calotype::ui {

/// A run as it was when its checkpoints were listed.
struct CheckpointRun {
  RunStatus status;
  std::shared_ptr<const CheckpointRecords> records;
  QString name;  ///< unlike any other run's
  QString host;  ///< empty for a run of this machine
};

/// One checkpoint. A copy stays valid whatever becomes of the list.
struct CheckpointRow {
  std::shared_ptr<const CheckpointRun> run;
  const CheckpointRecord* record = nullptr;
  QString path;
  QString roles;
  QString searchText;

  ModelChoice choice() const;
  /// "Here", "On lab" or "Fetched".
  QString whereText() const;
  bool isNewest() const { return record == &run->records->back(); }
};

using CheckpointRows = std::vector<CheckpointRow>;

/// The checkpoints of all runs, filtered and sorted. They are read in the background.
class CheckpointModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column {
    Pin,
    Picture,
    Run,
    Step,
    Size,
    Roles,
    Validation,
    Frechet,
    Kernel,
    Where,
    Saved,
    ColumnCount
  };
  /// Whether the cell holds its run's best figure; and whether its figure does not compare with the others.
  enum Role { BestRole = Qt::UserRole, UnlikeRole };

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  /// Rows without a figure come last either way. With no column, the newest run and step come first.
  void sort(int column, Qt::SortOrder order) override;

  /// Lists the checkpoints of these runs, at once or when the listing under way has ended.
  void read(std::vector<RunStatus> runs);
  bool isReading() const { return isReading_; }
  bool hasRead() const { return all_ != nullptr; }
  /// `run` may be empty. Every word of `search` must be in a row's run, step, roles, host or note.
  void filter(const fs::path& run, const QString& search);

  const CheckpointRow& rowAt(int row) const { return *shown_.at(row); }
  const CheckpointRows& allRows() const;

 signals:
  /// The rows, or what they say, may have changed.
  void arranged();
  void finishedReading();

 private:
  struct Reader;
  using SharedRows = std::shared_ptr<const CheckpointRows>;

  void arrange(SharedRows all);

  std::shared_ptr<Reader> reader_;
  bool isReading_ = false;
  std::optional<std::vector<RunStatus>> waiting_;
  SharedRows all_;
  std::vector<const CheckpointRow*> shown_;
  fs::path run_;
  QStringList words_;
  int sortColumn_ = -1;
  Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

/// "2025-03-01 14:05"
QString savedText(double unixSeconds);

}  // namespace calotype::ui
