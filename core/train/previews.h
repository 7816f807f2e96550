#pragma once

#include "core/run/preview_index.h"
#include "core/train/model.h"

namespace calotype {

/// The bytes of an image file of the given name. Passed in, so that training links no image library.
using ImageEncoder = std::string (*)(const Image& image, const fs::path& name);

/// An observer that keeps pictures of evenly spread sampler steps, the first and the last among them.
class TrajectoryRecorder {
 public:
  /// Frames are reduced to at most `longest_side` pixels.
  TrajectoryRecorder(const Model& model, int64_t most_frames, int64_t longest_side);

  void observe(const SamplerStep& step);

  const std::vector<TrajectoryFrame>& frames() const { return frames_; }
  /// [picture][frame]
  const std::vector<std::vector<Image>>& states() const { return states_; }
  const std::vector<std::vector<Image>>& estimates() const { return estimates_; }

 private:
  void keep(const Tensor& latents, std::vector<std::vector<Image>>& strips) const;

  const Model& model_;
  int64_t most_frames_;
  int64_t longest_side_;
  std::vector<TrajectoryFrame> frames_;
  std::vector<std::vector<Image>> states_;
  std::vector<std::vector<Image>> estimates_;
};

/// Pictures with their trajectories, encoded and ready to be written.
struct SampleSheet {
  PreviewIndex index;
  std::vector<Image> pictures;
  std::map<std::string, std::string> files;  ///< name -> bytes

  /// Writes the files and index.json into an existing folder.
  void write(const fs::path& folder) const;
};

struct SheetOptions {
  int64_t trajectory_frames = 0;
  int64_t longest_frame_side = std::numeric_limits<int64_t>::max();
  SampleObserver observer;
};

SampleSheet draw_sheet(const Model& model, const SampleRequest& request, const SheetOptions& options,
                       ImageEncoder encode);

/// The request as that column would have it.
SampleRequest column_request(SampleRequest request, const PreviewColumn& column);
/// A row for each of the request's pictures.
SampleSheet draw_rows(const Model& model, const SampleRequest& request, const std::vector<PreviewColumn>& columns,
                      const SheetOptions& options, ImageEncoder encode);

/// Adds what a teacher drew for those of the sheet's pictures that had a reference.
void add_teacher_pictures(SampleSheet& sheet, const Model& model, const SampleRequest& request,
                          const SheetOptions& options, ImageEncoder encode);

/// "000", "001"...
std::string picture_stem(int64_t index);
/// A grid's width: a row of all the captions where they repeat, and otherwise close to a square.
int grid_columns(const std::vector<std::string>& captions);

}  // namespace calotype
