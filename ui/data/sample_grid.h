#pragma once

#include <QListView>

#include "ui/data/sample_model.h"

namespace calotype::ui {

/// Thumbnails in columns that fill the width. It tells its model which rows are in sight.
class SampleGrid : public QListView {
  Q_OBJECT

 public:
  struct Labels {
    bool prefersCaptions = true;
    std::optional<double> SampleFacts::* score = &SampleFacts::loss;  ///< the one on the badges
  };

  explicit SampleGrid(SampleModel* samples);

  /// A tile is at least so wide.
  void setTileWidth(int width);
  void setLabels(const Labels& labels);
  const Labels& labels() const { return labels_; }
  const SampleModel& samples() const { return *samples_; }

  /// Names are not known until they are in sight. The search box does this.
  void keyboardSearch(const QString& /*search*/) override {}

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void updateGeometries() override;

 private:
  void fitColumns();

  SampleModel* samples_;
  Labels labels_;
  int tileWidth_ = 128;
};

}  // namespace calotype::ui
