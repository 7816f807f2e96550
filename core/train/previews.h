#pragma once

#include "core/train/trajectory.h"

namespace calotype {

/// The bytes of an image file of the given name.
using ImageEncoder = std::string (*)(const Image& image, const fs::path& name);

/// Pictures or clips with their trajectories, encoded and ready to be written.
struct SampleSheet {
  PreviewIndex index;
  std::vector<Clip> clips;                   ///< a picture is a clip of one frame
  std::map<std::string, std::string> files;  ///< name -> bytes

  std::vector<Image> first_frames() const;
  /// Writes the files and index.json into an existing folder.
  void write(const fs::path& folder) const;
};

/// Of the frames in a run's filmstrips, and in any of clips.
inline constexpr int64_t kLongestFrameSide = 256;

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
SampleSheet draw_rows(const Model& model, const SampleRequest& request,
                      const std::vector<PreviewColumn>& columns, const SheetOptions& options,
                      ImageEncoder encode);

/// Adds what a teacher drew for those of the sheet's pictures that had a reference.
void add_teacher_pictures(SampleSheet& sheet, const Model& model, const SampleRequest& request,
                          const SheetOptions& options, ImageEncoder encode);

/// A --label: a number, or a class's name in any letter case. Throws InputError.
int64_t parse_label(const std::string& typed, const ModelDescription& model);

/// "000", "001"...
std::string picture_stem(int64_t index);
/// A grid's width: a row of all the captions where they repeat, and otherwise close to a square.
int grid_columns(const std::vector<std::string>& captions);

}  // namespace calotype
