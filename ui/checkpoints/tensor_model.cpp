#include "ui/checkpoints/tensor_model.h"

#include "core/formats/safetensors.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr size_t kBytesMeasuredAtOnce = size_t{8} << 20;
constexpr size_t kTensorsMeasuredAtOnce = 64;

std::optional<double> statisticIn(const TensorModel::Entry& entry, int column) {
  if (!entry.statistics) return std::nullopt;
  const TensorStatistics& found = *entry.statistics;
  if (column == TensorModel::NonFinite) return static_cast<double>(found.non_finite);
  if (found.finite == 0) return std::nullopt;
  return std::array{found.mean, found.deviation, found.min, found.max}.at(column - TensorModel::Mean);
}

}  // namespace

int TensorModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

int TensorModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QVariant TensorModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Entry& entry = entries_[index.row()];
  const int column = index.column();
  if (role == Qt::TextAlignmentRole) return headerData(column, Qt::Horizontal, role);
  if (role == Qt::ToolTipRole && column <= Shape) return plainToolTip(index.data().toString());
  if (role != Qt::DisplayRole && role != kSortRole) return {};
  if (column == Name) return entry.name;
  if (column == Type) return toQt(std::string(dtype_name(entry.tensor.dtype)));
  if (column == Shape && role == kSortRole)
    return static_cast<double>(element_count(entry.tensor.shape).value_or(0));
  if (column == Shape) return toQt(format_shape(entry.tensor.shape));
  const std::optional<double> figure = statisticIn(entry, column);
  if (!figure) return {};
  if (role == kSortRole) return *figure;
  return column == NonFinite ? formatCount(entry.statistics->non_finite) : formatNumber(roughly(*figure));
}

QVariant TensorModel::headerData(int section, Qt::Orientation orientation, int role) const {
  static const QStringList kTitles = {tr("Name"), tr("Shape"), tr("Type"), tr("Mean"),
                                      tr("Std"),  tr("Min"),   tr("Max"),  tr("Not finite")};
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole)
    return ((section >= Mean ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
  return role == Qt::DisplayRole ? kTitles.value(section) : QVariant();
}

void TensorModel::open(const fs::path& file) {
  const int opening = ++opening_;
  replace({});
  const auto read = [file] {
    std::vector<Entry> entries;
    for (const auto& [name, tensor] : read_safetensors(file).tensors) entries.push_back({toQt(name), tensor});
    return entries;
  };
  inBackground(
      this, read,
      [this, opening](std::vector<Entry> entries) {
        if (opening != opening_) return;
        replace(std::move(entries));
        measureSome();
      },
      [this, opening](const QString& message) {
        if (opening == opening_) emit failed(message);
      });
}

void TensorModel::replace(std::vector<Entry> entries) {
  beginResetModel();
  entries_ = std::move(entries);
  preferred_ = 0;
  endResetModel();
  emit progressed();
}

/// A little at a time, so that closing the window ends the work.
void TensorModel::measureSome() {
  std::vector<std::pair<int, StoredTensor>> batch;
  size_t bytes = 0;
  for (int offset = 0;
       offset < rowCount() && bytes < kBytesMeasuredAtOnce && batch.size() < kTensorsMeasuredAtOnce;
       ++offset) {
    const int row = (preferred_ + offset) % rowCount();
    if (entries_[row].statistics) continue;
    bytes += batch.emplace_back(row, entries_[row].tensor).second.bytes.size();
  }
  if (batch.empty()) return;
  using Measured = std::map<int, TensorStatistics>;
  const auto measure = [batch] {
    Measured measured;
    for (const auto& [row, tensor] : batch) measured[row] = measure_tensor(tensor);
    return measured;
  };
  inBackground(
      this, measure,
      [this, opening = opening_](Measured measured) {
        if (opening != opening_) return;
        for (auto& [row, statistics] : measured) entries_[row].statistics = std::move(statistics);
        emit dataChanged(index(measured.begin()->first, Mean), index(measured.rbegin()->first, NonFinite));
        emit progressed();
        measureSome();
      },
      [this](const QString& message) { emit failed(message); });
}

}  // namespace calotype::ui
