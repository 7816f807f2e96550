#pragma once

#include <QCache>
#include <QImage>
#include <QObject>
#include <QSet>

namespace calotype::ui {

/// Small copies of pictures, read in the background when they are first asked for. Those unused for longest
/// are dropped.
class CheckpointThumbnails : public QObject {
  Q_OBJECT

 public:
  static constexpr int kSide = 96;  ///< at most
  static constexpr int kMostKept = 600;

  /// Null until it has been read, and if it cannot be. Another `version` reads the file again.
  QImage find(const QString& file, const QString& version);
  qsizetype keptCount() const { return kept_.size(); }

 signals:
  void loaded();

 private:
  using Key = std::pair<QString, QString>;

  void readNext();

  QCache<Key, QImage> kept_{kMostKept};
  QList<Key> wanted_;
  QSet<Key> reading_;
};

}  // namespace calotype::ui
