#pragma once

#include "ui/data/caption_editor.h"
#include "ui/data/crop_view.h"
#include "ui/widgets/clip_player.h"

namespace calotype::ui {

/// One sample at length: its whole picture or clip with the crop and mask, its facts and its caption.
class SamplePane : public QFrame {
  Q_OBJECT

 public:
  explicit SamplePane(DataService* service);

  /// For when the service starts again.
  void reset(const DataSummary& summary);
  /// -1 is none.
  void showSample(int id);
  int sample() const { return wanted_; }
  CaptionEditor& editor() const { return *editor_; }

 private:
  void fetch();
  void present(const SampleDetails& details);
  void showFacts();
  void showReferences();
  void showFrame();

  DataService* service_;
  ElidedLabel* name_;
  CropView* picture_;
  ClipPlayer* player_;
  QLabel* references_;
  QFormLayout* facts_;
  CaptionEditor* editor_;
  DataSummary summary_;
  SampleDetails details_;
  int wanted_ = -1;
  bool isFetching_ = false;
};

}  // namespace calotype::ui
