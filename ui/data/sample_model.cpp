#include "ui/data/sample_model.h"

#include <algorithm>

#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr qsizetype kMostTileBytes = 128 << 20;
constexpr qsizetype kBytesOfFacts = 2048;
/// Few, so that a scroll or a click waits for little.
constexpr size_t kTilesAtOnce = 8;
constexpr int kSideStep = 32;

}  // namespace

SampleModel::SampleModel(DataService* service, QObject* parent)
    : QAbstractListModel(parent), service_(service), tiles_(kMostTileBytes) {}

int SampleModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(ids_.size());
}

QVariant SampleModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid() ||
      (role != Qt::DisplayRole && role != Qt::AccessibleTextRole && role != Qt::ToolTipRole))
    return {};
  const SampleTile* tile = tileAt(index.row());
  if (tile == nullptr) return tr("Sample %1, loading").arg(index.row() + 1);
  const SampleFacts& facts = tile->facts;
  if (role == Qt::DisplayRole) return facts.name;
  QStringList lines = {facts.name, facts.className, asOneLine(facts.caption), facts.problem};
  if (facts.loss) lines << tr("Loss %1").arg(deviationText(*facts.loss));
  if (facts.mismatch) lines << tr("Mismatch %1").arg(deviationText(*facts.mismatch));
  lines.removeAll(QString());
  return role == Qt::ToolTipRole ? plainToolTip(lines.join('\n')) : lines.join(", ");
}

void SampleModel::setIds(std::vector<int> ids) {
  beginResetModel();
  ids_ = std::move(ids);
  rows_ = 0;
  endResetModel();
}

void SampleModel::clear() {
  setIds({});
  tiles_.clear();
  isFetching_ = false;
}

void SampleModel::renewTiles() {
  ++edition_;
  asked_.clear();
  fetch();
}

void SampleModel::setSight(int firstRow, int rows, int side) {
  side = (side + kSideStep - 1) / kSideStep * kSideStep;
  if (firstRow == firstRow_ && rows == rows_ && side == side_) return;
  firstRow_ = firstRow;
  rows_ = rows;
  if (std::exchange(side_, side) < side) ++edition_;
  asked_.clear();
  fetch();
}

const SampleTile* SampleModel::tileAt(int row) const {
  const Kept* kept = tiles_.object(idAt(row));
  return kept != nullptr ? &kept->tile : nullptr;
}

void SampleModel::fetch() {
  if (isFetching_) return;
  std::vector<int> wanted;
  const int end = std::min(rowCount(), firstRow_ + rows_ + rows_ / 2);
  for (int row = firstRow_; row < end && wanted.size() < kTilesAtOnce; ++row) {
    const int id = ids_[row];
    const Kept* kept = tiles_.object(id);
    if ((kept != nullptr && kept->edition == edition_) || asked_.contains(id)) continue;
    asked_.insert(id);
    wanted.push_back(id);
  }
  if (wanted.empty()) return;
  isFetching_ = true;
  service_->ask(
      {{"ask", "thumbnails"}, {"ids", wanted}, {"side", side_}}, readSampleTiles,
      [this, edition = edition_](const QList<SampleTile>& tiles) { keep(tiles, edition); },
      [this](const QString&) { isFetching_ = false; });  // the service tells of its own end
}

void SampleModel::keep(const QList<SampleTile>& tiles, int edition) {
  isFetching_ = false;
  for (const SampleTile& tile : tiles) {
    tiles_.insert(tile.facts.id, new Kept{tile, edition},
                  tile.picture.sizeInBytes() + 2 * tile.facts.caption.size() + kBytesOfFacts);
  }
  if (const int last = std::min(rowCount(), firstRow_ + rows_) - 1; last >= firstRow_)
    emit dataChanged(index(firstRow_), index(last));
  fetch();
}

}  // namespace calotype::ui
