#include "core/train/trajectory.h"

#include <algorithm>
#include <cmath>

namespace calotype {
namespace {

constexpr int64_t kMostStripRows = 9;

}  // namespace

Image reduced(const Image& image, int64_t longest_side) {
  const int64_t longest = std::max(image.width, image.height);
  if (longest <= longest_side) return image;
  const auto side = [&](int64_t pixels) { return std::max<int64_t>(1, pixels * longest_side / longest); };
  return to_image(at::_upsample_bilinear2d_aa(to_tensor(image).unsqueeze(0),
                                              Shape{side(image.height), side(image.width)}, false)[0]);
}

TrajectoryRecorder::TrajectoryRecorder(const Model& model, int64_t most_steps, int64_t longest_side)
    : model_(model), most_steps_(most_steps), longest_side_(longest_side) {}

void TrajectoryRecorder::observe(const SamplerStep& step) {
  if (!step.expert.empty() && (experts_.empty() || experts_.back().name != step.expert))
    experts_.push_back({step.expert, step.done});
  for (const auto& [name, values] : step.curves)
    curves_[name].push_back(values.to(at::kCPU, at::kDouble).contiguous());
  fitted_.insert(step.fitted.begin(), step.fitted.end());
  const int64_t kept = std::min(most_steps_, step.total + 1);
  if (kept == 0) return;
  const int64_t due = kept == 1 ? step.total : std::ssize(steps_) * step.total / (kept - 1);
  if (step.done < due) return;
  steps_.push_back({step.done, step.noise_level});
  keep(step.state, states_);
  keep(step.estimate, estimates_);
  if (step.changes.defined()) keep_changes(step.changes);
}

void TrajectoryRecorder::keep_changes(const Tensor& changes) {
  const Image& cell = estimates_[0][0][0];
  const Tensor maps = changes.dim() == 5 ? changes.squeeze(1) : changes;  // [n, latent frames, h, w]
  const int64_t stride = std::max<int64_t>(1, model_.autoencoder().frame_stride());
  changes_.resize(maps.size(0));
  for (int64_t sample = 0; sample < maps.size(0); ++sample) {
    Clip& column = changes_[sample].emplace_back();
    for (const int64_t frame : rows_) {
      const Tensor map = maps[sample][(frame + stride - 1) / stride].unsqueeze(0).unsqueeze(0);
      const Tensor enlarged = at::upsample_nearest2d(map, Shape{cell.height, cell.width})[0];
      column.push_back(to_image((255 * enlarged).round().to(at::kByte)));
    }
  }
}

std::map<std::string, std::vector<double>> TrajectoryRecorder::curves(size_t sample) const {
  std::map<std::string, std::vector<double>> own;
  for (const auto& [name, steps] : curves_) {
    for (const Tensor& values : steps) {
      const double value = values.const_data_ptr<double>()[sample];
      if (std::isfinite(value)) own[name].push_back(std::round(value * 1e4) / 1e4);
    }
  }
  return own;
}

void TrajectoryRecorder::keep(const Tensor& latents, std::vector<Columns>& samples) {
  const std::vector<Clip> clips = model_.decode_clips(latents);
  const int64_t length = std::ssize(clips[0]);
  rows_.resize(std::min(length, kMostStripRows));
  for (int64_t row = 1; row < std::ssize(rows_); ++row)
    rows_[row] = row * (length - 1) / (std::ssize(rows_) - 1);
  samples.resize(clips.size());
  for (size_t index = 0; index < clips.size(); ++index) {
    Clip& column = samples[index].emplace_back();
    for (const int64_t frame : rows_) column.push_back(reduced(clips[index][frame], longest_side_));
  }
}

Image TrajectoryRecorder::strip_of(const Columns& columns) {
  std::vector<Image> stacks(columns.size());
  std::ranges::transform(columns, stacks.begin(),
                         [](const Clip& column) { return tile_images(column, 1, 0); });
  return tile_images(stacks, static_cast<int>(stacks.size()), 0);
}

}  // namespace calotype
