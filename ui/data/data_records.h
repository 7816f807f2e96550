#pragma once

#include <QImage>
#include <QList>
#include <QRect>
#include <QStringList>

#include <optional>
#include <vector>

#include "core/base/json.h"

// The answers of `calotype data --serve` as values. They are read away from the GUI thread.
namespace calotype::ui {

/// Up to which step each ranking reaches, if the run has it.
struct RankingSteps {
  std::optional<int64_t> loss;
  std::optional<int64_t> mismatch;
  QString problem;
};

struct DataBucket {
  QString name;
  QSize size;
  int frames = 1;
  int64_t samples = 0;
};

struct DataSummary {
  int64_t total = 0;
  int64_t heldOut = 0;
  QStringList sources;
  QList<DataBucket> buckets;
  QList<QStringList> skipped;  ///< file, reason
  QStringList warnings;
  bool readsCaptions = true;
  bool cropsAtRandom = false;
  double frameRate = 0;
  RankingSteps ranking;
  QString standIn;             ///< why it is the dataset of this machine, and not of the run's host
  QString problem;             ///< why there are no pictures, but only `highest`
  QList<QStringList> highest;  ///< name, loss
};

struct SampleList {
  std::vector<int> ids;
  RankingSteps ranking;
};

struct SampleFacts {
  int id = -1;
  int source = 0;
  QString name;
  QString caption;
  QString className;
  QString bucket;
  QString split;
  QString part;     ///< "2 of 3", for a window or frame of a clip
  QString problem;  ///< why it has no picture
  QSize size;
  QRect crop;
  int frames = 1;
  bool isMasked = false;
  double repeats = 1;
  int64_t uses = 0;
  std::optional<double> loss;
  std::optional<double> mismatch;
};

/// In all pictures, what a mask keeps out of the loss is hatched.
struct SampleTile {
  SampleFacts facts;
  QImage picture;
};

struct StoredCaption {
  QString file;
  QString text;
  QString version;
};

struct SampleDetails {
  SampleFacts facts;
  QList<QImage> frames;  ///< uncropped
  QList<QImage> references;
  std::optional<StoredCaption> caption;
  QString captionRefusal;
};

DataSummary readDataSummary(const Json& answer);
SampleList readSampleList(const Json& answer);
QList<SampleTile> readSampleTiles(const Json& answer);
SampleDetails readSampleDetails(const Json& answer);
StoredCaption readStoredCaption(const Json& answer);

/// "+2.3σ"
QString deviationText(double deviations);
/// "512 × 768", for the bucket "512x768".
QString bucketTitle(const QString& name);

}  // namespace calotype::ui
