#pragma once

#include <QImage>
#include <QObject>

#include <vector>

#include "core/curves/run_history.h"
#include "core/run/preview_index.h"

namespace calotype::ui {

/// What a teacher drew on the noise of a sample. A picture that was not recorded is absent.
struct TeacherPreview {
  std::optional<QImage> picture;
  QList<QImage> states;
  QList<QImage> estimates;
  std::optional<QImage> reference;
  std::optional<QImage> earliest;  ///< its picture in the run's earliest preview
};

/// A sample grid, with the trajectory of one of its samples. A picture that cannot be read is null.
struct Preview {
  PreviewMark mark;
  PreviewIndex index;
  QList<QImage> pictures;
  QList<QList<QImage>> clips;  ///< the frames of each sample; none of a still or of a damaged clip
  int sample = 0;
  QList<QImage> states;  ///< one for each of index.frames in each of stripRows(), row by row; or none
  QList<QImage> estimates;
  QList<QImage> changes;             ///< grey: the share of digits that changed in each step
  std::optional<fs::path> clipFile;  ///< the sample's MP4, if it is there
  std::optional<TeacherPreview> teacher;
  PreviewMark earliest;  ///< of the run

  /// Whether any sample of the grid has a teacher.
  bool hasTeachers() const;
  /// Whether any came from a sampler that refines digits.
  bool hasRefinements() const;
  /// The first sample whose trajectory was recorded.
  std::optional<int> firstTraced() const;
  /// How many frames of a clip the trajectory keeps. 1 for a picture.
  int stripRows() const;
  /// The length of the clips that could be read, or 0.
  int clipFrames() const;
  /// The grid at one frame of its clips. A sample without a clip keeps its picture.
  QList<QImage> picturesAt(int frame) const;
};

/// Which of a run's previews is shown. It follows the newest until another is chosen. Only what is shown is
/// in memory, and choices that were passed over while scrubbing are never loaded.
class PreviewModel : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;

  void setRun(const fs::path& run);
  void setMarks(const std::vector<PreviewMark>& marks);

  const std::vector<PreviewMark>& marks() const { return marks_; }
  int position() const { return position_; }
  /// The last position follows the newest again.
  void setPosition(int position);
  /// Chooses the preview nearest to a step.
  void showStep(double step);
  bool isFollowing() const { return position_ + 1 >= std::ssize(marks_); }
  /// Until this is called, the first sample that has a trajectory is shown.
  void setSample(int sample);

  /// Nothing until the first is loaded.
  const std::optional<Preview>& shown() const { return shown_; }

 signals:
  void positionChanged();
  void shownChanged();

 private:
  void load();

  fs::path run_;
  std::vector<PreviewMark> marks_;
  int position_ = 0;
  int sample_ = 0;
  bool isSampleChosen_ = false;
  bool loading_ = false;
  std::optional<Preview> shown_;
};

}  // namespace calotype::ui
