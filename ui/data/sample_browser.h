#pragma once

#include <QSplitter>
#include <QTimer>

#include "ui/data/bucket_histogram.h"
#include "ui/data/sample_grid.h"
#include "ui/data/sample_pane.h"

namespace calotype::ui {

/// The samples of an open dataset: the filters and order, the histogram, the grid and the chosen one.
class SampleBrowser : public QWidget {
  Q_OBJECT

 public:
  explicit SampleBrowser(DataService* service);

  /// Call it when the service has started, and with an empty summary when it is about to.
  void showDataset(const DataSummary& summary);
  void sortByMismatch();
  CaptionEditor& editor() const { return pane_->editor(); }

  QVariantMap state() const;
  void restore(const QVariantMap& state);

 private:
  enum Order { kDatasetOrder, kLossOrder, kMismatchOrder };

  void makeLayout();
  /// One list is asked for at a time. Whatever changes meanwhile is asked for after it.
  void askForList();
  void askForNewestRanking();
  void showList(SampleList list, bool isNewRanking);
  void showRanking();
  void lookForNews();

  DataService* service_;
  SampleModel samples_;
  QLineEdit* search_;
  QComboBox* only_;
  QComboBox* order_;
  QSlider* size_;
  BucketHistogram* buckets_;
  SampleGrid* grid_;
  EmptyState* empty_;
  ElidedLabel* count_;
  QPushButton* update_;
  SamplePane* pane_;
  QSplitter* splitter_;
  QTimer news_;
  DataSummary summary_;
  bool isListing_ = false;
  bool isListStale_ = false;
  bool wantsNewestRanking_ = false;
};

}  // namespace calotype::ui
