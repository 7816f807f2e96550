#include "app/worker/step_pictures.h"

#include "core/base/text.h"
#include "core/media/image_writer.h"
#include "core/train/previews.h"

namespace calotype {
namespace {

constexpr double kShareForPictures = 0.25;
constexpr double kUnnoticedSeconds = 0.05;
constexpr int64_t kMostWatchedSteps = 64;
constexpr int64_t kTracedSteps = 16;
constexpr int64_t kTracedStepsOfClip = 8;
constexpr int64_t kMostStepFrames = 9;
constexpr int64_t kLongestStepSide = 512;

/// Whether it is among `count` evenly spread steps, of which the first is one.
bool is_among(const SamplerStep& step, int64_t count) {
  return step.done * count % step.total < count;
}

}  // namespace

StepPictures::StepPictures(const Model& model, const SampleRequest& request, fs::path folder,
                           std::string watched, double& seconds_per_value)
    : model_(model),
      request_(request),
      folder_(std::move(folder)),
      watched_(std::move(watched)),
      seconds_per_value_(seconds_per_value) {}

Json StepPictures::observe(const SamplerStep& step) {
  Json message = {{"step", step.done}, {"steps", step.total}, {"noise_level", step.noise_level}};
  if (!step.expert.empty()) message["expert"] = step.expert;
  if (watched_ == "none" || step.done >= step.total) return message;
  const bool is_traced = is_among(step, request_.frames > 1 ? kTracedStepsOfClip : kTracedSteps);
  if (!is_traced && !is_among(step, kMostWatchedSteps)) return message;

  const Json bare = message;
  for (const std::string view : {"estimate", "state"}) {
    // The copy waits for the device, so that its work on the step is not taken for the picture's.
    const Tensor latents =
        (view == "state" ? step.state : step.estimate).to(at::kCPU, at::kFloat, false, true);
    const double allowed = kUnnoticedSeconds + kShareForPictures * (since_start_.seconds() - seconds_spent_);
    if (view == watched_ &&
        seconds_spent_ + seconds_per_value_ * static_cast<double>(latents.numel()) <= allowed) {
      decode(message, view, latents);
    } else if (is_traced) {
      postponed_.push_back({bare, view, latents});
    }
  }
  return message;
}

Json StepPictures::catch_up() {
  if (postponed_.empty()) return {};
  auto next = std::ranges::find(postponed_, watched_, &Postponed::view);
  if (next == postponed_.end()) next = postponed_.begin();
  Postponed taken = std::move(*next);
  postponed_.erase(next);
  decode(taken.step, taken.view, taken.latents);
  return std::move(taken.step);
}

void StepPictures::decode(Json& step, const std::string& view, const Tensor& latents) {
  const Stopwatch stopwatch;
  const Clip clip = model_.decode_clips(latents.to(model_.compute().device))[0];
  const int64_t rows = std::min(std::ssize(clip), kMostStepFrames);
  Clip kept;
  for (int64_t row = 0; row < rows; ++row) {
    const Image& frame = clip[row * (std::ssize(clip) - 1) / std::max<int64_t>(rows - 1, 1)];
    kept.push_back(reduced(model_.fitted(frame, request_), rows > 1 ? kLongestFrameSide : kLongestStepSide));
  }
  const fs::path file = folder_ / cat(picture_stem(step.at("step")), ".", view, ".png");
  create_folders(folder_);
  write_file(file, encode_image(tile_images(kept, 1, 0), file));
  step.update({{view, file.string()}, {"rows", rows}});
  seconds_spent_ += stopwatch.seconds();
  seconds_per_value_ = stopwatch.seconds() / static_cast<double>(latents.numel());
}

}  // namespace calotype
