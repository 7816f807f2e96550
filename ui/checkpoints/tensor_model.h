#pragma once

#include <QAbstractTableModel>

#include <memory>

#include "core/checkpoints/tensor_statistics.h"

namespace calotype::ui {

/// The tensors of a weights file. Names and shapes come at once, and statistics a few tensors at a time, from
/// the background.
class TensorModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column { Name, Shape, Type, Mean, Deviation, Least, Greatest, NonFinite, ColumnCount };
  static constexpr int kSortRole = Qt::UserRole;

  struct Entry {
    QString name;
    StoredTensor tensor;
    std::optional<TensorStatistics> statistics;
  };

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

  void open(const fs::path& file);
  /// Measures that row next.
  void prefer(int row) { preferred_ = row; }
  const std::vector<Entry>& entries() const { return entries_; }

 signals:
  void progressed();
  void failed(const QString& message);

 private:
  void replace(std::vector<Entry> entries);
  void measureSome();

  std::vector<Entry> entries_;
  int opening_ = 0;
  int preferred_ = 0;
};

}  // namespace calotype::ui
