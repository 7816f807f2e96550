#include "ui/compare/compare_model.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr double kMostGridPixels = 72e6;  ///< at four bytes each
constexpr double kMostCellExcess = 1.5;   ///< over its share, for a cell that was read for a smaller grid

}  // namespace

void CompareModel::start(const QStringList& arguments) {
  command_.cancel();
  isBusy_ = true;
  setWork({}, {}, tr("Opening the models…"));
  const auto done = [this](const Json& answer) {
    const auto whole = answer.get<CompareGrid>();
    grid_.weight_change = whole.weight_change;
    stop();
    emit finished();
  };
  const auto refused = [this](const QString& message) {
    stop();
    emit failed(message);
  };
  command_ =
      askCalotype(this, arguments, done, refused, [this](const QString& line) { hear(line); }).disposable();
}

void CompareModel::stop() {
  command_.cancel();
  isBusy_ = false;
  setWork({}, {}, {});
  repaintAll();
}

void CompareModel::clear() {
  setGrid({});
  stop();
}

void CompareModel::hear(const QString& line) {
  const Json event = Json::parse(line.toStdString(), nullptr, false);
  if (!event.is_object()) {
    if (!line.startsWith("warning: ")) setWork(working_, workNote_, asOneLine(line));  // a download
    return;
  }
  const std::string kind = event.value("event", "");
  const QModelIndex cell = index(event.value("row", 0), event.value("column", 0));
  if (kind == "plan") setGrid(event.at("grid"));
  if (kind == "measuring") setWork({}, {}, tr("Measuring how the weights changed…"));
  if (!cell.isValid()) return;
  const QString name = toQt(grid_.columns[cell.column()].name);
  if (kind == "loading") setWork({}, {}, tr("Loading %1…").arg(name));
  if (kind == "step") {
    setWork(cell, tr("Step %1 of %2").arg(event.value("done", 0)).arg(event.value("total", 0)),
            tr("Drawing: %1 to go").arg(toQt(counted(grid_.count(GridCell::State::Missing), "cell"))));
  }
  if (kind == "cell") {
    readCell(grid_.cells[cell.row()][cell.column()] = event.at("cell").get<GridCell>());
    setWork({}, {}, activity_);
    emit dataChanged(cell, cell);
  }
}

void CompareModel::setGrid(CompareGrid grid) {
  beginResetModel();
  grid_ = std::move(grid);
  std::set<std::string> kept;
  for (const auto& row : grid_.cells) {
    for (const GridCell& cell : row) kept.insert(cell.folder);
  }
  std::erase_if(readings_, [&](const auto& one) {
    return !kept.contains(one.first) || !one.second.failure.isEmpty() ||
           one.second.mostPixels > kMostCellExcess * pixelsPerCell();
  });
  endResetModel();
  for (const auto& row : grid_.cells) {
    for (const GridCell& cell : row) readCell(cell);
  }
  surveyPictures();
}

void CompareModel::setWork(const QModelIndex& cell, const QString& note, const QString& activity) {
  working_ = cell;
  workNote_ = note;
  activity_ = activity;
  if (cell.isValid()) emit dataChanged(cell, cell);
  emit activityChanged();
}

double CompareModel::pixelsPerCell() const {
  return kMostGridPixels / std::max(1, rowCount() * columnCount());
}

void CompareModel::readCell(const GridCell& cell) {
  const double mostPixels = pixelsPerCell();
  if (!cell.has_picture() || !readings_.try_emplace(cell.folder, Reading{.mostPixels = mostPixels}).second)
    return;
  const auto arrive = [this, folder = cell.folder, mostPixels](Reading reading) {
    const auto wanted = readings_.find(folder);
    if (wanted == readings_.end() || wanted->second.mostPixels != mostPixels) return;
    reading.mostPixels = mostPixels;
    wanted->second = std::move(reading);
    surveyPictures();
    repaintAll();
  };
  inBackground(
      this, [folder = cell.folder, mostPixels] { return Reading{CellPictures::read(folder, mostPixels)}; },
      arrive, [arrive](const QString& message) { arrive({.failure = message}); });
}

void CompareModel::surveyPictures() {
  static const PreviewIndex kNone;
  const PreviewIndex* trajectory = &kNone;
  const PreviewIndex* clip = &kNone;
  std::set<int64_t> lengths;
  pictureSize_ = {};
  for (const auto& [folder, reading] : readings_) {
    if (!reading.pictures) continue;
    const PreviewIndex& own = reading.pictures->index;
    if (own.frames.size() > trajectory->frames.size()) trajectory = &own;
    if (own.clip_frames > clip->clip_frames) clip = &own;
    if (!own.frames.empty()) lengths.insert(own.frames.back().step);
    if (pictureSize_.isEmpty()) pictureSize_ = reading.pictures->frames[0].size();
  }
  longestTrajectory_ = *trajectory;
  longestClip_ = *clip;
  hasUnlikeTrajectories_ = lengths.size() > 1;
  emit picturesArrived();
}

void CompareModel::repaintAll() {
  if (rowCount() > 0) emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

QString CompareModel::activity() const {
  if (isBusy_ || rowCount() == 0) return activity_;
  const QString size = toQt(cat(counted(rowCount(), "row"), " of ", counted(columnCount(), "column")));
  const int64_t missing = grid_.count(GridCell::State::Missing);
  return missing == 0 ? size : tr("%1, with %2 not drawn").arg(size, toQt(counted(missing, "cell")));
}

const CellPictures* CompareModel::pictures(int row, int column) const {
  if (!hasIndex(row, column)) return nullptr;
  const auto found = readings_.find(grid_.cells[row][column].folder);
  return found != readings_.end() && found->second.pictures ? &*found->second.pictures : nullptr;
}

int CompareModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(grid_.rows.size());
}

int CompareModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(grid_.columns.size());
}

QString CompareModel::noteOf(const QModelIndex& cell) const {
  const GridCell& own = grid_.cells[cell.row()][cell.column()];
  if (own.state == GridCell::State::Refused) return toQt(own.problem);
  if (own.state == GridCell::State::Missing)
    return cell == working_ ? workNote_ : isBusy_ ? tr("Waiting") : tr("Not drawn");
  if (pictures(cell.row(), cell.column()) != nullptr) return {};
  const auto reading = readings_.find(own.folder);
  return reading == readings_.end() || reading->second.failure.isEmpty() ? tr("Reading…")
                                                                         : reading->second.failure;
}

QVariant CompareModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::DisplayRole) return noteOf(index);
  if (role != Qt::AccessibleTextRole && role != Qt::ToolTipRole) return {};
  const QString text =
      QString("%1\n%2\n%3")
          .arg(headerData(index.column(), Qt::Horizontal, Qt::AccessibleTextRole).toString(),
               headerData(index.row(), Qt::Vertical, Qt::AccessibleTextRole).toString(), noteOf(index))
          .trimmed();
  return role == Qt::ToolTipRole ? plainToolTip(text) : text;
}

QVariant CompareModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const bool isColumn = orientation == Qt::Horizontal;
  if (section < 0 || section >= (isColumn ? columnCount() : rowCount())) return {};
  const QString title = toQt(isColumn ? grid_.columns[section].name : grid_.rows[section].title);
  const QString detail =
      isColumn ? toQt(grid_.columns[section].variant) : tr("seed %1").arg(grid_.rows[section].seed);
  const QString whole = detail.isEmpty() ? title : title + " · " + detail;
  switch (role) {
    case Qt::DisplayRole:
      return title;
    case kDetailRole:
      return detail;
    case Qt::AccessibleTextRole:
      return whole;
    case Qt::ToolTipRole:
      return plainToolTip(whole);
    default:
      return {};
  }
}

}  // namespace calotype::ui
