#include "ui/models/run_list_model.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/text.h"
#include "core/curves/curves_csv.h"
#include "core/remote/follow.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

QStringList distinctRunNames(const std::vector<RunStatus>& runs) {
  const std::vector<std::string> names = distinct_names(runs);
  QStringList lines;
  for (size_t at = 0; at < runs.size(); ++at)
    lines << asOneLine(toQt(names[at].empty() ? runs[at].path.filename().string() : names[at]));
  return lines;
}

bool isOutOfReach(const RunStatus& status) {
  return status.remote && !status.remote->problem.empty() && !is_settled(status);
}

QString hostsText(const RunStatus& status) {
  return status.remote ? toQt(join(status.remote->hosts, ", ")) : QString();
}

QString stateTitle(const RunStatus& status) {
  if (isOutOfReach(status)) return QObject::tr("Out of reach");
  if (!status.responsive) return QObject::tr("Not responding");
  QString title = toQt(state_name(status.state));
  title[0] = title[0].toUpper();
  return title;
}

QString progressText(const RunStatus& status) {
  return status.total_steps > 0 ? formatCount(status.step) + " / " + formatCount(status.total_steps)
                                : QString();
}

double progressShare(const RunStatus& status) {
  if (status.total_steps <= 0) return 0;
  return std::clamp(static_cast<double>(status.step) / static_cast<double>(status.total_steps), 0.0, 1.0);
}

RunListModel::RunListModel(QObject* parent) : QAbstractListModel(parent) {
  connect(&timer_, &QTimer::timeout, this, &RunListModel::refresh);
  timer_.start(1000);
  refresh();
}

int RunListModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(runs_.size());
}

QVariant RunListModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const RunStatus& run = statusAt(index.row());
  switch (role) {
    case Qt::DisplayRole:
      return toQt(run.name);
    case Qt::AccessibleTextRole:
      return QString("%1, %2, %3").arg(toQt(run.name), stateTitle(run), progressText(run));
    case Qt::ToolTipRole:
      return plainToolTip(
          toQt(cat(run.name, format_local_time(run.created, "\nStarted %Y-%m-%d %H:%M\n"), run.path.string(),
                   run.state == RunState::Queued ? "\n" + run.reason : "")));
    default:
      return {};
  }
}

QModelIndex RunListModel::indexOf(const fs::path& run) const {
  const auto found = std::ranges::find(runs_, run, &RunStatus::path);
  return found == runs_.end() ? QModelIndex() : index(static_cast<int>(found - runs_.begin()));
}

void RunListModel::refresh() {
  if (std::exchange(listing_, true)) return;
  inBackground(
      this,
      [] {
        std::vector<RunStatus> runs = list_runs();
        QStringList names = distinctRunNames(runs);
        return std::pair(std::move(runs), std::move(names));
      },
      [this](std::pair<std::vector<RunStatus>, QStringList> listing) {
        listing_ = false;
        names_ = std::move(listing.second);
        apply(std::move(listing.first));
      },
      [this](const QString&) {
        listing_ = false;
      });  // a folder went while it was read: the next look is right
}

void RunListModel::apply(std::vector<RunStatus> runs) {
  std::unordered_set<std::string_view> listed;
  for (const RunStatus& run : runs) listed.insert(run.path.native());
  for (int row = rowCount() - 1; row >= 0; --row) {
    if (listed.contains(runs_[row].path.native())) continue;
    beginRemoveRows({}, row, row);
    runs_.erase(runs_.begin() + row);
    endRemoveRows();
  }
  for (int row = 0; row < std::ssize(runs); ++row) {
    const auto place = runs_.begin() + row;
    const auto found = std::ranges::find(place, runs_.end(), runs[row].path, &RunStatus::path);
    if (found == runs_.end()) {
      beginInsertRows({}, row, row);
      runs_.insert(place, std::move(runs[row]));
      endInsertRows();
      continue;
    }
    if (found != place) {
      const auto from = static_cast<int>(found - runs_.begin());
      beginMoveRows({}, from, from, {}, row);
      std::rotate(place, found, found + 1);
      endMoveRows();
    }
    *place = std::move(runs[row]);
  }
  if (!runs_.empty()) emit dataChanged(index(0), index(rowCount() - 1));
  emit refreshed();
}

}  // namespace calotype::ui
