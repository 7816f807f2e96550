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
      frame_stride_(std::max<int64_t>(1, frame_stride)),
      resolution_(nearest_multiple(static_cast<double>(config_.resolution), unit_)) {
  const auto expect_multiple = [&](const char* key, std::optional<int64_t> side) {
    if (side.value_or(0) % unit == 0) return;
    settings.refuse(key,
                    cat("must be a multiple of ", unit, ", the side of this model's tokens, but is ", *side));
  };
  expect_multiple("data.bucket_step", config_.bucket_step);
  for (const int64_t side : config_.extra_squares) expect_multiple("data.extra_squares", side);
  if (config_.frames) check_lengths(settings);
  if (config_.layout == "buckets") choose_buckets(settings);
  if (!config_.pack_tokens) return;
  int64_t most = 0;
  for (View view = 0; view < count(); ++view) most = std::max(most, tokens(view));
  if (most > *config_.pack_tokens) {
    settings.refuse("data.pack_tokens", cat("is ", *config_.pack_tokens, ", but one picture takes ", most,
                                            " tokens. Raise it, or train at a smaller size"));
  }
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

void Views::choose_buckets(const Settings& settings) {
  const int step = static_cast<int>(config_.bucket_step.value_or(usual_bucket_step(resolution_, unit_)));
  const auto on_step = [&](int64_t side) {
    return static_cast<int>(std::max<int64_t>(1, side / step) * step);
  };
  bucket_options_ = {resolution_, step, on_step(config_.bucket_min_side.value_or(resolution_ / 4)),
                     on_step(config_.bucket_max_side.value_or(resolution_ * 2))};
  for (const auto& [key, side] :
       {std::pair{"data.bucket_step", step}, {"data.bucket_min_side", bucket_options_.min_side}}) {
    if (side > resolution_) settings.refuse(key, cat("must be at most data.resolution, ", resolution_));
  }
  if (bucket_options_.max_side < on_step(resolution_)) {
    settings.refuse("data.bucket_max_side", cat("must be at least data.resolution, ", resolution_));
  }
  buckets_ = make_buckets(bucket_options_);
}

uint64_t Views::id(View view) const {
  return hash_number(view % per_sample(), dataset_.index().id(dataset_.sample(sample_of(view))));
}

Framing Views::framing(View view) const {
  const Size picture = dataset_.sample(sample_of(view)).media.size;
  if (const View which = view % per_sample(); which > 0) {
    return square_framing(picture, static_cast<int>(config_.extra_squares[which - 1]));
  }
  if (!buckets_.empty()) {
    return config_.bucket_upscale ? bucket_framing(picture, nearest_bucket(buckets_, picture))
                                  : shrinking_bucket_framing(picture, bucket_options_);
  }
  if (config_.layout == "square") return square_framing(picture, resolution_);
  if (config_.layout == "area") return area_framing(picture, unit_, config_.resolution * config_.resolution);
  return config_.pack_tokens ? native_framing(picture, unit_, resolution_, *config_.pack_tokens)
                             : native_framing(picture, unit_, resolution_);
}

int64_t Views::frames(View view) const {
  return std::max<int64_t>(1, dataset_.sample(sample_of(view)).media.window_length);
}

std::map<Size, int64_t> Views::sizes() const {
  std::map<Size, int64_t> counts;
  for (View view = 0; view < count(); ++view) ++counts[framing(view).target];
  return counts;
}

std::map<ViewShape, int64_t> Views::shapes() const {
  std::map<ViewShape, int64_t> counts;
  for (View view = 0; view < count(); ++view) ++counts[shape(view)];
  return counts;
}

PictureSize Views::typical_size() const {
  const std::map<Size, int64_t> counts = sizes();
  if (counts.size() == 1) return {counts.begin()->first.width, counts.begin()->first.height};
  if (config_.layout == "area" || (!buckets_.empty() && config_.bucket_upscale))
    return {resolution_, resolution_};
  std::map<int64_t, int64_t> by_area;
  for (const auto& [size, views] : counts) by_area[size.area()] += views;
  auto median = by_area.begin();
  for (int64_t passed = median->second; 2 * passed < count();) passed += (++median)->second;
  const int side = nearest_multiple(std::sqrt(static_cast<double>(median->first)), unit_);
  return {side, side};
}

int64_t Views::typical_frames() const {
  if (!config_.frames) return 0;
  std::map<int64_t, int64_t, std::greater<>> counts = {{1, 0}};
  for (View view = 0; view < count(); ++view) {
    if (frames(view) > 1) ++counts[frames(view)];
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

int64_t Views::shrunk_to_fit() const {
  if (config_.layout != "native" || !config_.pack_tokens) return 0;
  return std::ranges::count_if(dataset_.index().samples, [&](const Sample& sample) {
    return native_framing(sample.media.size, unit_, resolution_).target.area() >
           *config_.pack_tokens * unit_ * unit_;
  });
}

}  // namespace calotype
