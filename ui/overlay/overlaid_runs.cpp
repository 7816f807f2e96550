#include "ui/overlay/overlaid_runs.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/curves/curves_csv.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

OverlaidRuns::OverlaidRuns(RunListModel* runs) : runs_(runs) {
  setSourceModel(runs);
  connect(runs, &RunListModel::refreshed, this, &OverlaidRuns::dropVanished);
}

QVariant OverlaidRuns::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const RunStatus& status = runs_->statusAt(index.row());
  const OverlaidRun* run = find(status.path);
  switch (role) {
    case Qt::CheckStateRole:
      return run != nullptr ? Qt::Checked : Qt::Unchecked;
    case kPlaceRole:
      return run != nullptr ? QVariant(run->place) : QVariant();
    case kDetailsRole: {
      QStringList parts{stateTitle(status), hostsText(status),
                        toQt(format_local_time(status.created, "%b %d, %H:%M"))};
      parts.removeAll(QString());
      return parts.join(" · ");
    }
    case kSearchRole:
      return toQt(status.name + ' ' + status.path.filename().string()) + ' ' + hostsText(status);
    default:
      return QIdentityProxyModel::data(index, role);
  }
}

bool OverlaidRuns::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (!index.isValid() || role != Qt::CheckStateRole) return false;
  const fs::path& path = runs_->statusAt(index.row()).path;
  value.toInt() == Qt::Checked ? add(path) : remove(path);
  return true;
}

Qt::ItemFlags OverlaidRuns::flags(const QModelIndex& index) const {
  return index.isValid() ? QIdentityProxyModel::flags(index) | Qt::ItemIsUserCheckable : Qt::NoItemFlags;
}

OverlaidRun* OverlaidRuns::find(const fs::path& path) const {
  const auto found = std::ranges::find(chosen_, path, &OverlaidRun::path);
  return found == chosen_.end() ? nullptr : found->get();
}

std::vector<RunFolder> OverlaidRuns::folders() const {
  std::vector<RunFolder> all;
  all.reserve(chosen_.size());
  for (const auto& run : chosen_) all.emplace_back(run->path);
  return all;
}

void OverlaidRuns::add(const fs::path& path) {
  if (path.empty() || find(path) != nullptr) return;
  if (std::ssize(chosen_) >= kMostRuns) {
    emit refused();
    return;
  }
  int place = 0;
  while (std::ranges::count(chosen_, place, &OverlaidRun::place) > 0) ++place;
  OverlaidRun* run = chosen_.emplace_back(std::make_unique<OverlaidRun>()).get();
  run->path = path;
  run->place = place;
  follow(run);
  announceChoice();
}

void OverlaidRuns::follow(OverlaidRun* run) {
  connect(&run->watcher, &RunWatcher::restarted, this, [this, run] {
    run->previews.setRun(run->path);
    emit historyChanged();
  });
  connect(&run->watcher, &RunWatcher::historyChanged, this, [this, run, rewinds = -1]() mutable {
    takeHistory(run);
    if (run->watcher.isCaughtUp() &&
        std::exchange(rewinds, run->history().rewinds()) != run->history().rewinds())
      emit attemptBegan();
  });
  connect(&run->watcher, &RunWatcher::statusChanged, this, [this] {
    if (relabel()) emit choiceChanged();
  });
  run->watcher.setPaused(!isActive_);
  run->watcher.watch(run->path);
}

void OverlaidRuns::takeHistory(OverlaidRun* run) {
  if (run->watcher.isCaughtUp()) {
    const bool hadNone = run->previews.marks().empty();
    run->previews.setMarks(run->history().previews());
    if (hadNone && picked_) run->previews.showStep(run->history().step_at(picked_->first, picked_->second));
  }
  emit historyChanged();
}

void OverlaidRuns::remove(const fs::path& path) {
  const auto found = std::ranges::find(chosen_, path, &OverlaidRun::path);
  if (found == chosen_.end()) return;
  const std::unique_ptr<OverlaidRun> leaving = std::move(*found);
  chosen_.erase(found);
  announceChoice();
}

void OverlaidRuns::clear() {
  const auto leaving = std::exchange(chosen_, {});
  announceChoice();
}

void OverlaidRuns::dropVanished() {
  for (const RunFolder& folder : folders()) {
    const std::optional<RunStatus>& status = find(folder.path())->watcher.status();
    if (status && status->id.empty() && !runs_->indexOf(folder.path()).isValid()) remove(folder.path());
  }
}

bool OverlaidRuns::relabel() {
  std::vector<RunStatus> statuses;
  for (const auto& run : chosen_) {
    const QModelIndex listed = runs_->indexOf(run->path);
    statuses.push_back(run->watcher.status().value_or(
        listed.isValid() ? runs_->statusAt(listed.row())
                         : RunStatus{{.name = run->path.filename()}, run->path}));
  }
  const std::vector<std::string> names = distinct_names(statuses);
  bool hasChanged = false;
  for (size_t at = 0; at < names.size(); ++at)
    hasChanged = std::exchange(chosen_[at]->label, toQt(names[at])) != toQt(names[at]) || hasChanged;
  return hasChanged;
}

void OverlaidRuns::announceChoice() {
  if (chosen_.empty()) picked_.reset();
  relabel();
  if (rowCount() > 0)
    emit dataChanged(index(0, 0), index(rowCount() - 1, 0), {Qt::CheckStateRole, kPlaceRole});
  emit choiceChanged();
}

void OverlaidRuns::setActive(bool isActive) {
  isActive_ = isActive;
  for (const auto& run : chosen_) run->watcher.setPaused(!isActive);
}

void OverlaidRuns::showSamplesAt(CurveAxis axis, double position) {
  picked_ = {axis, position};
  for (const auto& run : chosen_) run->previews.showStep(run->history().step_at(axis, position));
}

}  // namespace calotype::ui
