#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/run/run_folder.h"

namespace calotype {

/// One picture of a grid. File names are relative to the preview's folder.
struct PreviewSample {
  std::string file;
  std::string caption;  ///< the class name or the prompt
  /// Filmstrips: one frame of equal width for each of the index's `frames`, left to right. Empty if not
  /// recorded.
  std::string state_strip;     ///< the noisy state
  std::string estimate_strip;  ///< the estimate of the clean picture
  /// What a teacher drew on the same noise. Each is empty, and absent from index.json, if there is none.
  std::string teacher_file;
  std::string teacher_state_strip;
  std::string teacher_estimate_strip;
  std::string reference_file;  ///< the picture that the teacher was shown
  /// Only of a clip, whose first frame is `file`.
  std::string clip_file;   ///< an MP4 at full size
  std::string clip_strip;  ///< all its frames, reduced, from top to bottom
  /// Only of a sampler that refines digits. A grey filmstrip laid out like `estimate_strip`: the share of
  /// each token's digits whose guess changed in that step, from black for none to white for all.
  std::string change_strip;
  /// Only of such a sampler too: "entropy", "share", "changed" and "overruled", from 0 to 1. Each has a value
  /// for every step that this sample took, whatever `frames` keeps.
  std::map<std::string, std::vector<double>> curves;
};

struct TrajectoryFrame {
  int64_t step = 0;        ///< denoising steps done before it; the last frame is the finished picture
  double noise_level = 0;  ///< 1 is pure noise, 0 is clean
};

/// One of the networks that share the denoising steps between them.
struct ExpertTurn {
  std::string name;
  int64_t first_step = 0;  ///< denoising steps done before it takes over
};

/// previews/step-N/index.json
struct PreviewIndex {
  int64_t step = 0;
  int64_t attempt = 0;
  int64_t seed = 0;
  std::string weights;  ///< "ema" or "live"
  int64_t columns = 1;  ///< of grid.png
  std::vector<PreviewSample> samples;
  std::vector<TrajectoryFrame> frames;
  /// Each row of `columns` samples is a comparison, and must stay a row. Absent from index.json if false.
  bool has_rows = false;
  /// Sampler options that were fitted to these samples. Absent from index.json if there are none.
  std::map<std::string, double> fitted;

  // The rest is absent from index.json for pictures.
  int64_t clip_frames = 0;
  double frame_rate = 0;
  /// The clip's frames that a trajectory keeps. Each is a row of its filmstrips, from top to bottom.
  std::vector<int64_t> strip_rows;
  std::vector<ExpertTurn> experts;  ///< in turn; none for a model of one network

  void write(const fs::path& folder) const;
  /// Nothing if it is missing or damaged.
  static std::optional<PreviewIndex> read(const fs::path& folder);
};

fs::path preview_folder(const RunFolder& run, int64_t step);

}  // namespace calotype
