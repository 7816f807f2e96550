#pragma once

#include <QAbstractListModel>
#include <QCache>
#include <QSet>

#include "ui/data/data_records.h"
#include "ui/data/data_service.h"

namespace calotype::ui {

/// A list of samples, of which it holds only the ids. Tiles are fetched for the rows in sight, then for those
/// just below, and the last ones used are kept.
class SampleModel : public QAbstractListModel {
  Q_OBJECT

 public:
  explicit SampleModel(DataService* service, QObject* parent = nullptr);

  int rowCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;

  void setIds(std::vector<int> ids);
  /// For another dataset, or the same read again.
  void clear();
  /// Fetches the tiles anew, showing the old ones meanwhile.
  void renewTiles();
  /// `side` is the pixels that a picture may take.
  void setSight(int firstRow, int rows, int side);

  int idAt(int row) const { return ids_.at(row); }
  /// Null until it has come, and valid until control returns to the event loop.
  const SampleTile* tileAt(int row) const;

 private:
  struct Kept {
    SampleTile tile;
    int edition = 0;
  };

  void fetch();
  void keep(const QList<SampleTile>& tiles, int edition);

  DataService* service_;
  std::vector<int> ids_;
  QCache<int, Kept> tiles_;
  QSet<int> asked_;  ///< since the sight last moved, so that nothing is asked for endlessly
  int firstRow_ = 0;
  int rows_ = 0;
  int side_ = 0;
  int edition_ = 0;
  bool isFetching_ = false;
};

}  // namespace calotype::ui
