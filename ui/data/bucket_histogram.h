#pragma once

#include <QListWidget>

#include "ui/data/data_records.h"

namespace calotype::ui {

/// A bar for each bucket, from tall to wide, after a choice of all. The current one filters the samples.
class BucketHistogram : public QListWidget {
  Q_OBJECT

 public:
  BucketHistogram();

  /// Chooses all of them, without a signal.
  void setBuckets(const QList<DataBucket>& buckets, int64_t samples);
  /// Its name; empty for all.
  QString bucket() const;
};

}  // namespace calotype::ui
