#include "ui/checkpoints/checkpoint_model.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"
#include "ui/models/run_list_model.h"

namespace calotype::ui {
namespace {

using Columns = CheckpointModel;

bool showsAlike(const RunStatus& one, const RunStatus& other) {
  return one.path == other.path && one.name == other.name && one.state == other.state &&
         one.total_steps == other.total_steps &&
         (!one.remote || (other.remote && one.remote->problem == other.remote->problem));
}

/// "predictor + EMA, text_encoder": the network first, and each average with its part.
QString foldedRoles(const std::vector<std::string>& roles) {
  QStringList networks;
  QStringList others;
  for (const std::string& role : roles) {
    if (role.ends_with("_ema")) continue;
    const bool isNetwork = role.starts_with("predictor") || role.starts_with("lora");
    (isNetwork ? networks : others) << toQt(std::ranges::count(roles, role + "_ema") > 0 ? role + " + EMA"
                                                                                         : role);
  }
  return (networks + others).join(", ");
}

CheckpointRow rowOfRecord(const std::shared_ptr<const CheckpointRun>& run, const CheckpointRecord& record) {
  CheckpointRow row{run, &record, toQt(record.path), foldedRoles(record.roles)};
  row.searchText =
      QStringList{run->name,
                  toQt(run->status.name),
                  QString::number(record.step),
                  formatCount(record.step),
                  row.roles,
                  toQt(join(record.roles, " ")),
                  toQt(record.family),
                  row.whereText(),
                  toQt(record.note),
                  record.is_pinned ? QObject::tr("pinned") : QString(),
                  record.has_best_validation || record.has_best_score ? QObject::tr("best") : QString()}
          .join('\n')
          .toCaseFolded();
  return row;
}

std::optional<double> figureIn(const CheckpointRecord& record, int column) {
  const CheckpointScore* score = record.scores.empty() ? nullptr : record.scores.data();
  switch (column) {
    case Columns::Pin:
      return record.is_pinned ? 0 : 1;
    case Columns::Step:
      return static_cast<double>(record.step);
    case Columns::Size:
      return record.bytes > 0 ? std::optional(static_cast<double>(record.bytes)) : std::nullopt;
    case Columns::Validation:
      return record.validation_loss;
    case Columns::Frechet:
      return score != nullptr ? std::optional(score->frechet_distance) : std::nullopt;
    case Columns::Kernel:
      return score != nullptr ? std::optional(score->kernel_distance) : std::nullopt;
    case Columns::Where:
      return !record.is_on_host ? 0 : record.is_here ? 1 : 2;
    case Columns::Saved:
      return record.time > 0 ? std::optional(record.time) : std::nullopt;
    default:
      return std::nullopt;
  }
}

QString cellText(const CheckpointRow& row, int column) {
  const CheckpointRecord& record = *row.record;
  const std::optional<double> figure = figureIn(record, column);
  switch (column) {
    case Columns::Pin:
      return {};
    case Columns::Run:
      return row.run->name;
    case Columns::Step:
      return formatCount(record.step);
    case Columns::Size:
      return figure ? bytesText(static_cast<double>(record.bytes)) : QString();
    case Columns::Roles:
      return record.problem.empty() ? row.roles : QObject::tr("Damaged");
    case Columns::Where:
      return row.whereText();
    case Columns::Saved:
      return figure ? savedText(*figure) : QString();
    default:
      return figure ? formatNumber(*figure) : QString();
  }
}

/// What a cell's colour or icon says.
QString cellRemark(const QModelIndex& index, const CheckpointRecord& record) {
  if (index.data(Columns::BestRole).toBool()) return QObject::tr("The best of its run");
  if (index.data(Columns::UnlikeRole).toBool())
    return QObject::tr("Measured with other settings than the rest of its run, so it does not compare");
  if (index.column() == Columns::Pin)
    return record.is_pinned ? QObject::tr("Pinned") : QObject::tr("Not pinned");
  if (index.column() == Columns::Picture)
    return record.preview_step ? QObject::tr("Preview of step %1").arg(formatCount(*record.preview_step))
                               : QObject::tr("No preview");
  return index.column() == Columns::Run ? toQt(record.note) : QString();
}

/// Where a row's run name or roles come among those of all rows.
QHash<QString, int> ranksOfTexts(const std::vector<const CheckpointRow*>& rows, int column) {
  QHash<QString, int> ranks;
  for (const CheckpointRow* row : rows) ranks.insert(column == Columns::Run ? row->run->name : row->roles, 0);
  QStringList texts = ranks.keys();
  texts.sort(Qt::CaseInsensitive);
  for (int rank = 0; rank < texts.size(); ++rank) ranks[texts[rank]] = rank;
  return ranks;
}

/// Rows that tie stay in the order of the whole list.
void sortCheckpoints(std::vector<const CheckpointRow*>& rows, int column, bool falls) {
  struct Keyed {
    double key;
    const CheckpointRow* row;
  };
  const bool isText = column == Columns::Run || column == Columns::Roles;
  const QHash<QString, int> ranks = isText ? ranksOfTexts(rows, column) : QHash<QString, int>();
  std::vector<Keyed> keyed;
  keyed.reserve(rows.size());
  for (const CheckpointRow* row : rows) {
    std::optional<double> figure = figureIn(*row->record, column);
    if (isText) figure = ranks.value(column == Columns::Run ? row->run->name : row->roles);
    keyed.push_back({!figure ? std::numeric_limits<double>::infinity() : falls ? -*figure : *figure, row});
  }
  std::sort(keyed.data(), keyed.data() + keyed.size(), [](const Keyed& one, const Keyed& other) {
    return one.key != other.key ? one.key < other.key : one.row < other.row;
  });
  std::ranges::transform(keyed, rows.begin(), &Keyed::row);
}

}  // namespace

QString savedText(double unixSeconds) {
  return toQt(format_local_time(unixSeconds, "%F %R"));
}

ModelChoice CheckpointRow::choice() const {
  return {path, QObject::tr("%1, step %2").arg(run->name, formatCount(record->step))};
}

QString CheckpointRow::whereText() const {
  if (!record->is_on_host) return QObject::tr("Here");
  return record->is_here ? QObject::tr("Fetched") : QObject::tr("On %1").arg(run->host);
}

/// Used by one background task at a time.
struct CheckpointModel::Reader {
  CheckpointLister lister;
  std::optional<std::vector<std::shared_ptr<const CheckpointRun>>> last;

  /// Null if nothing has changed.
  SharedRows read(const std::vector<RunStatus>& statuses) {
    std::vector<std::shared_ptr<const CheckpointRun>> runs;
    const QStringList names = distinctRunNames(statuses);
    for (int at = 0; at < names.size(); ++at) {
      const RunStatus& status = statuses[at];
      std::shared_ptr<const CheckpointRecords> records;
      try {
        if (!status.id.empty()) records = lister.list(RunFolder(status.path));
      } catch (const std::exception&) {
        continue;  // it went while it was read, and the run list says so
      }
      if (!records || records->empty()) continue;
      const auto before = last && runs.size() < last->size() ? (*last)[runs.size()] : nullptr;
      runs.push_back(before && before->records == records && before->name == names[at] &&
                             showsAlike(before->status, status)
                         ? before
                         : std::make_shared<CheckpointRun>(CheckpointRun{
                               status, records, names[at],
                               status.remote ? toQt(status.remote->hosts.front()) : QString()}));
    }
    if (std::exchange(last, runs) == runs) return nullptr;
    const auto rows = std::make_shared<CheckpointRows>();
    for (const auto& run : runs) {
      for (const CheckpointRecord& record : std::views::reverse(*run->records))
        rows->push_back(rowOfRecord(run, record));
    }
    return rows;
  }
};

int CheckpointModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(shown_.size());
}

int CheckpointModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QVariant CheckpointModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const CheckpointRow& row = rowAt(index.row());
  const CheckpointRecord& record = *row.record;
  const int column = index.column();
  switch (role) {
    case Qt::DisplayRole:
      return cellText(row, column);
    case Qt::TextAlignmentRole:
      return headerData(column, Qt::Horizontal, role);
    case BestRole:
      return (column == Validation && record.has_best_validation) ||
             (column == Frechet && record.has_best_score);
    case UnlikeRole:
      return (column == Frechet || column == Kernel) && !record.scores.empty() && !record.has_usual_score;
    case Qt::AccessibleTextRole:
    case Qt::ToolTipRole: {
      const QString text = (cellText(row, column) + '\n' + cellRemark(index, record)).trimmed();
      return role == Qt::ToolTipRole ? plainToolTip(text) : text;
    }
    default:
      return {};
  }
}

QVariant CheckpointModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= ColumnCount) return {};
  static const QStringList kTitles = {tr("Pin"),    tr("Preview"), tr("Run"),        tr("Step"),
                                      tr("Size"),   tr("Roles"),   tr("Validation"), tr("Fréchet"),
                                      tr("Kernel"), tr("Where"),   tr("Saved")};
  if (role == Qt::AccessibleTextRole || (role == Qt::DisplayRole && section >= Run)) return kTitles[section];
  if (role == Qt::TextAlignmentRole) {
    const bool isFigure = section == Step || section == Size || (section >= Validation && section <= Kernel);
    return ((isFigure ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
  }
  if (role != Qt::ToolTipRole) return {};
  if (section == Validation) return tr("The loss on held-out samples at that step. Lower is better.");
  if (section == Frechet || section == Kernel)
    return tr("A distance between its samples and real pictures, from Evaluate. Lower is better.");
  return kTitles[section];
}

void CheckpointModel::sort(int column, Qt::SortOrder order) {
  sortColumn_ = column;
  sortOrder_ = order;
  arrange(all_);
}

void CheckpointModel::filter(const fs::path& run, const QString& search) {
  run_ = run;
  words_ = search.toCaseFolded().split(' ', Qt::SkipEmptyParts);
  arrange(all_);
}

void CheckpointModel::read(std::vector<RunStatus> runs) {
  if (std::exchange(isReading_, true)) {
    waiting_ = std::move(runs);
    return;
  }
  if (!reader_) reader_ = std::make_shared<Reader>();
  const auto finish = [this](SharedRows rows) {
    isReading_ = false;
    if (rows) arrange(std::move(rows));
    if (auto next = std::exchange(waiting_, std::nullopt)) return read(std::move(*next));
    emit finishedReading();
  };
  inBackground(
      this,
      [reader = reader_, runs = std::make_shared<std::vector<RunStatus>>(std::move(runs))] {
        return reader->read(*runs);
      },
      finish, [finish](const QString&) { finish(nullptr); });
}

const CheckpointRows& CheckpointModel::allRows() const {
  static const CheckpointRows kNone;
  return all_ ? *all_ : kNone;
}

void CheckpointModel::arrange(SharedRows all) {
  if (!all) return;
  std::vector<const CheckpointRow*> shown;
  for (const CheckpointRow& row : *all) {
    const auto isInRow = [&](const QString& word) { return row.searchText.contains(word); };
    if (!run_.empty() && row.run->status.path.native() != run_.native()) continue;
    if (std::all_of(words_.cbegin(), words_.cend(), isInRow)) shown.push_back(&row);
  }
  if (sortColumn_ >= 0) sortCheckpoints(shown, sortColumn_, sortOrder_ == Qt::DescendingOrder);

  const bool hasSameRows = std::equal(
      shown.begin(), shown.end(), shown_.begin(), shown_.end(),
      [](const CheckpointRow* one, const CheckpointRow* other) { return one->path == other->path; });
  if (!hasSameRows) beginResetModel();
  shown_ = std::move(shown);
  all_.swap(all);
  if (!hasSameRows) endResetModel();
  if (hasSameRows && !shown_.empty()) emit dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
  emit arranged();
}

}  // namespace calotype::ui
