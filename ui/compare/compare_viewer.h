#pragma once

#include <QStackedWidget>

#include "ui/compare/compare_table.h"
#include "ui/compare/vote_panel.h"
#include "ui/compare/weight_plot.h"
#include "ui/widgets/clip_player.h"

namespace calotype::ui {

/// The five views of a comparison, and the controls that they share.
class CompareViewer : public QWidget {
  Q_OBJECT

 public:
  enum View { Grid, Wipe, Difference, Vote, Weights };

  explicit CompareViewer(CompareModel* model);

  int view() const { return views_->currentIndex(); }
  void setView(int view) { views_->setCurrentIndex(view); }
  const Lens& lens() const { return lens_; }

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QWidget* makeWipeView();
  QWidget* makeDifferenceView();
  QWidget* makeZoomTools();
  QWidget* makePairTools();
  QWidget* makeTimeTools();
  void listChoices();
  void showPair();
  void showControls();
  void showLengths();
  void showMoment();
  void showWeights();
  void openClip();

  CompareModel* model_;
  Lens lens_;
  QTabBar* views_;
  QStackedWidget* stack_;
  CompareTable* table_;
  PairCanvas* wipe_;
  PairCanvas* difference_;
  VotePanel* vote_;
  WeightPlot* weights_;
  QComboBox* first_;
  QComboBox* second_;
  QComboBox* row_;
  QTabBar* strip_;
  QSlider* step_;
  QLabel* stepText_;
  ClipPlayer* player_;
  QToolButton* openClip_;
  QWidget* zoomTools_ = nullptr;
  QWidget* pairTools_ = nullptr;
  QWidget* timeTools_ = nullptr;
  QWidget* trajectoryTools_ = nullptr;
};

}  // namespace calotype::ui
