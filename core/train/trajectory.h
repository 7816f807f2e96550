#pragma once

#include "core/run/preview_index.h"
#include "core/train/model.h"

namespace calotype {

/// At most `longest_side` pixels each way.
Image reduced(const Image& image, int64_t longest_side);

/// An observer that keeps pictures of evenly spread sampler steps, the first and the last among them. Of
/// clips it keeps a few evenly spread frames.
class TrajectoryRecorder {
 public:
  TrajectoryRecorder(const Model& model, int64_t most_steps, int64_t longest_side);

  void observe(const SamplerStep& step);

  const std::vector<TrajectoryFrame>& steps() const { return steps_; }
  const std::vector<ExpertTurn>& experts() const { return experts_; }
  /// Which of a clip's frames are kept.
  const std::vector<int64_t>& rows() const { return rows_; }
  /// A column for each step, and a row for each frame.
  Image state_strip(size_t sample) const { return strip_of(states_[sample]); }
  Image estimate_strip(size_t sample) const { return strip_of(estimates_[sample]); }
  bool has_changes() const { return !changes_.empty(); }
  Image change_strip(size_t sample) const { return strip_of(changes_[sample]); }
  /// Over all steps, kept or not.
  std::map<std::string, std::vector<double>> curves(size_t sample) const;
  const std::map<std::string, double>& fitted() const { return fitted_; }

 private:
  using Columns = std::vector<Clip>;

  static Image strip_of(const Columns& columns);
  void keep(const Tensor& latents, std::vector<Columns>& samples);
  void keep_changes(const Tensor& changes);

  const Model& model_;
  int64_t most_steps_;
  int64_t longest_side_;
  std::vector<TrajectoryFrame> steps_;
  std::vector<ExpertTurn> experts_;
  std::vector<int64_t> rows_;
  std::vector<Columns> states_;
  std::vector<Columns> estimates_;
  std::vector<Columns> changes_;
  std::map<std::string, Tensors> curves_;
  std::map<std::string, double> fitted_;
};

}  // namespace calotype
