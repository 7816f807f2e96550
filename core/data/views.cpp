#include "core/data/views.h"

#include <algorithm>
#include <cmath>

#include "core/base/hash.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr int kKohyaBucketStep = 64;

/// kohya's step, or a finer one where pictures are small or it would not give the square of `side`.
int usual_bucket_step(int side, int unit) {
  int step = std::max(1, std::min(kKohyaBucketStep, side / 8) / unit) * unit;
  while (side % step != 0) step -= unit;
  return step;
}

int nearest_multiple(double length, int unit) {
  return std::max(1, static_cast<int>(std::lround(length / unit))) * unit;
}

}  // namespace

Views::Views(const Dataset& dataset, int64_t unit, const Settings& settings, int64_t frame_stride)
    : dataset_(dataset),
      config_(dataset.config()),
      unit_(static_cast<int>(unit)),
      frame_stride_(std::max<int64_t>(1, frame_stride)) {
  std::vector<int64_t> resolutions = config_.other_resolutions;
  resolutions.insert(resolutions.begin(), config_.resolution);
  for (const int64_t asked : resolutions) {
    scales_.push_back({asked, nearest_multiple(static_cast<double>(asked), unit_),
                       config_.resolution_weights.empty() ? 1 : config_.resolution_weights[scales_.size()]});
  }
  const auto expect_multiple = [&](const char* key, std::optional<int64_t> side) {
    if (side.value_or(0) % unit == 0) return;
    settings.refuse(key,
                    cat("must be a multiple of ", unit, ", the side of this model's tokens, but is ", *side));
  };
  expect_multiple("data.bucket_step", config_.bucket_step);
  for (const int64_t side : config_.extra_squares) expect_multiple("data.extra_squares", side);
  if (config_.frames) check_lengths(settings);
  if (config_.layout == "buckets") {
    for (Scale& scale : scales_) choose_buckets(scale, settings);
  }
  if (config_.pack_tokens) check_packs(settings);
}

void Views::check_packs(const Settings& settings) const {
  int64_t most = 0;
  bool trains_any = false;
  for (View view = 0; view < count(); ++view) {
    if (!is_used(view)) continue;
    most = std::max(most, cost(view));
    trains_any = trains_any || !dataset_.sample(sample_of(view)).held_out;
  }
  if (most > *config_.pack_tokens) {
    settings.refuse("data.pack_tokens", cat("is ", *config_.pack_tokens, ", but one picture takes ", most,
                                            " tokens. Raise it, or train at a smaller size"));
  }
  if (!trains_any) {
    settings.refuse("data.pack_share",
                    cat("leaves out every sample: the first takes ", cost(0), " tokens of ",
                        *config_.pack_tokens, ". Raise it or data.pack_tokens"));
  }
}

View Views::view_at(int64_t sample, size_t scale) const {
  return sample * per_sample() + (scale == 0 ? 0 : config_.extra_squares.size() + scale);
}

bool Views::is_extra_square(View view) const {
  const View which = view % per_sample();
  return which > 0 && which <= config_.extra_squares.size();
}

size_t Views::scale_of(View view) const {
  const View which = view % per_sample();
  return which <= config_.extra_squares.size() ? 0 : which - config_.extra_squares.size();
}

bool Views::fits(View view) const {
  if (!config_.pack_tokens || !config_.pack_share) return true;
  return static_cast<double>(cost(view)) <= *config_.pack_share * static_cast<double>(*config_.pack_tokens);
}

std::vector<size_t> Views::scales_for(int64_t sample) const {
  constexpr double kLeastShareOfArea = 0.7;
  const Sample& facts = dataset_.sample(sample);
  std::vector<size_t> usable;
  for (size_t scale = 0; scale < scales_.size() && !facts.held_out; ++scale) {
    const double side = scales_[scale].resolution;
    if (static_cast<double>(facts.media.size.area()) > kLeastShareOfArea * side * side &&
        fits(view_at(sample, scale)))
      usable.push_back(scale);
  }
  if (usable.empty() && fits(view_at(sample, 0))) usable.push_back(0);
  return usable;
}

bool Views::is_used(View view) const {
  if (scales_.size() == 1 || is_extra_square(view)) return fits(view);
  return std::ranges::count(scales_for(sample_of(view)), scale_of(view)) > 0;
}

std::optional<View> Views::drawn_for(View view, double draw) const {
  if (scales_.size() == 1 || is_extra_square(view)) return fits(view) ? std::optional(view) : std::nullopt;
  if (scale_of(view) > 0) return std::nullopt;
  const std::vector<size_t> usable = scales_for(sample_of(view));
  double left = 0;
  for (const size_t scale : usable) left += scales_[scale].weight;
  left *= draw;
  for (const size_t scale : usable) {
    left -= scales_[scale].weight;
    if (left < 0 || scale == usable.back()) return view_at(sample_of(view), scale);
  }
  return std::nullopt;
}

int64_t Views::left_out() const {
  int64_t samples = 0;
  for (int64_t sample = 0; config_.pack_share && sample < dataset_.size(); ++sample)
    samples += scales_for(sample).empty() ? 1 : 0;
  return samples;
}

void Views::check_lengths(const Settings& settings) const {
  const auto excess = [&](int64_t length) { return (length - 1) % frame_stride_; };
  const auto nearest = [&](int64_t length) {
    return cat("this model takes a multiple of ", frame_stride_, " frames plus one, such as ",
               length - excess(length), " or ", length - excess(length) + frame_stride_);
  };
  if (excess(*config_.frames) != 0)
    settings.refuse("data.frames", cat("is ", *config_.frames, ", but ", nearest(*config_.frames)));
  for (View view = 0; view < count(); view += per_sample()) {
    if (excess(frames(view)) == 0) continue;
    settings.refuse(
        "data.windows",
        cat("is full, which takes ", frames(view), " frames of ", printable(dataset_.name(sample_of(view))),
            ", but ", nearest(frames(view)), ". Choose other windows, whose length is data.frames"));
  }
}

void Views::choose_buckets(Scale& scale, const Settings& settings) const {
  const char* name = &scale == &scales_.front() ? "data.resolution" : "each of data.other_resolutions";
  const int step = static_cast<int>(config_.bucket_step.value_or(usual_bucket_step(scale.resolution, unit_)));
  const auto on_step = [&](int64_t side) {
    return static_cast<int>(std::max<int64_t>(1, side / step) * step);
  };
  scale.bucket_options = {scale.resolution, step,
                          on_step(config_.bucket_min_side.value_or(scale.resolution / 4)),
                          on_step(config_.bucket_max_side.value_or(scale.resolution * 2))};
  for (const auto& [key, side] :
       {std::pair{"data.bucket_step", step}, {"data.bucket_min_side", scale.bucket_options.min_side}}) {
    if (side > scale.resolution) settings.refuse(key, cat("must be at most ", name, ", ", scale.resolution));
  }
  if (scale.bucket_options.max_side < on_step(scale.resolution)) {
    settings.refuse("data.bucket_max_side", cat("must be at least ", name, ", ", scale.resolution));
  }
  scale.buckets = make_buckets(scale.bucket_options);
}

uint64_t Views::id(View view) const {
  return hash_number(view % per_sample(), dataset_.index().id(dataset_.sample(sample_of(view))));
}

Framing Views::framing(View view) const {
  const Size picture = dataset_.sample(sample_of(view)).media.size;
  if (is_extra_square(view))
    return square_framing(picture, static_cast<int>(config_.extra_squares[view % per_sample() - 1]));
  const Scale& scale = scales_[scale_of(view)];
  if (!scale.buckets.empty()) {
    return config_.bucket_upscale ? bucket_framing(picture, nearest_bucket(scale.buckets, picture))
                                  : shrinking_bucket_framing(picture, scale.bucket_options);
  }
  if (config_.layout == "square") return square_framing(picture, scale.resolution);
  if (config_.layout == "area") return area_framing(picture, unit_, scale.asked * scale.asked);
  if (config_.layout == "ratios") return ratio_framing(picture, unit_, scale.resolution);
  if (!config_.pack_tokens) return native_framing(picture, unit_, scale.resolution);
  const int64_t most_cells = (*config_.pack_tokens - config_.pack_overhead) / latent_frames(view);
  return native_framing(picture, unit_, scale.resolution, std::max<int64_t>(1, most_cells));
}

int64_t Views::frames(View view) const {
  return std::max<int64_t>(1, dataset_.sample(sample_of(view)).media.window_length);
}

std::map<Size, int64_t> Views::sizes() const {
  std::map<Size, int64_t> counts;
  for (View view = 0; view < count(); ++view) {
    if (is_used(view)) ++counts[framing(view).target];
  }
  return counts;
}

std::map<ViewShape, int64_t> Views::shapes() const {
  std::map<ViewShape, int64_t> counts;
  for (View view = 0; view < count(); ++view) {
    if (is_used(view)) ++counts[shape(view)];
  }
  return counts;
}

PictureSize Views::typical_size() const {
  const std::map<Size, int64_t> counts = sizes();
  if (counts.size() == 1) return {counts.begin()->first.width, counts.begin()->first.height};
  const Scale& first = scales_.front();
  if (config_.layout == "area" || config_.layout == "ratios" ||
      (!first.buckets.empty() && config_.bucket_upscale))
    return {first.resolution, first.resolution};
  std::map<int64_t, int64_t> by_area;
  int64_t all = 0;
  for (const auto& [size, views] : counts) {
    by_area[size.area()] += views;
    all += views;
  }
  auto median = by_area.begin();
  for (int64_t passed = median->second; 2 * passed < all;) passed += (++median)->second;
  const int side = nearest_multiple(std::sqrt(static_cast<double>(median->first)), unit_);
  return {side, side};
}

int64_t Views::typical_frames() const {
  if (!config_.frames) return 0;
  std::map<int64_t, int64_t, std::greater<>> counts = {{1, 0}};
  for (View view = 0; view < count(); ++view) {
    if (frames(view) > 1 && is_used(view)) ++counts[frames(view)];
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

int64_t Views::shrunk_to_fit() const {
  if (config_.layout != "native" || !config_.pack_tokens) return 0;
  int64_t shrunk = 0;
  for (int64_t sample = 0; sample < dataset_.size(); ++sample) {
    const Size own =
        native_framing(dataset_.sample(sample).media.size, unit_, scales_.front().resolution).target;
    shrunk += framing(view_at(sample, 0)).target != own ? 1 : 0;
  }
  return shrunk;
}

}  // namespace calotype
