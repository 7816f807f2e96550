#pragma once

#include <QAbstractTableModel>

#include <map>

#include "core/compare/grid.h"
#include "ui/compare/cell_pictures.h"
#include "ui/models/commands.h"

namespace calotype::ui {

/// The grid of one `calotype compare`, filled as its cells come. A cell's text says why it has no picture.
class CompareModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  /// Of a header: its second line.
  static constexpr int kDetailRole = Qt::UserRole;

  using QAbstractTableModel::QAbstractTableModel;
  ~CompareModel() override { command_.cancel(); }

  /// Ends the command before. Its grid stays until the new one is known.
  void start(const QStringList& arguments);
  void stop();
  void clear();
  bool isBusy() const { return isBusy_; }
  /// What the command is doing, or else what the grid holds.
  QString activity() const;

  const CompareGrid& grid() const { return grid_; }
  /// Null until the cell is drawn and read.
  const CellPictures* pictures(int row, int column) const;
  /// Those of the cell that keeps the most denoising steps, and of the one with the longest clip.
  const PreviewIndex& longestTrajectory() const { return longestTrajectory_; }
  const PreviewIndex& longestClip() const { return longestClip_; }
  bool hasUnlikeTrajectories() const { return hasUnlikeTrajectories_; }
  /// The size of the first picture that was read, or an empty one.
  QSize pictureSize() const { return pictureSize_; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role = Qt::DisplayRole) const override;

 signals:
  void activityChanged();
  void picturesArrived();
  void finished();
  void failed(const QString& message);

 private:
  struct Reading {
    std::optional<CellPictures> pictures;
    QString failure;
    double mostPixels = 0;
  };

  void hear(const QString& line);
  void setGrid(CompareGrid grid);
  void setWork(const QModelIndex& cell, const QString& note, const QString& activity);
  double pixelsPerCell() const;
  void readCell(const GridCell& cell);
  void surveyPictures();
  void repaintAll();
  QString noteOf(const QModelIndex& cell) const;

  CommandHandle command_;
  CompareGrid grid_;
  std::map<std::string, Reading> readings_;  ///< by folder
  bool isBusy_ = false;
  QPersistentModelIndex working_;
  QString workNote_;
  QString activity_;
  PreviewIndex longestTrajectory_;
  PreviewIndex longestClip_;
  bool hasUnlikeTrajectories_ = false;
  QSize pictureSize_;
};

}  // namespace calotype::ui
