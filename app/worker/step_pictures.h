#pragma once

#include <deque>

#include "core/base/stopwatch.h"
#include "core/train/model.h"

namespace calotype {

/// Reports the steps of one draw, with pictures as long as those add no more than a quarter to its time. What
/// a trajectory then lacks is decoded afterwards.
class StepPictures {
 public:
  /// `watched` is "estimate", "state" or "none". `seconds_per_value` is what a picture has cost so far, for
  /// each value of its latents, and is kept up to date.
  StepPictures(const Model& model, const SampleRequest& request, fs::path folder, std::string watched,
               double& seconds_per_value);

  /// The fields of a `step` message.
  Json observe(const SamplerStep& step);
  /// The same for one picture that was put off, or null when none is left.
  Json catch_up();

 private:
  struct Postponed {
    Json step;
    std::string view;
    Tensor latents;
  };

  /// Adds the picture's file to `step`.
  void decode(Json& step, const std::string& view, const Tensor& latents);

  const Model& model_;
  const SampleRequest& request_;
  fs::path folder_;
  std::string watched_;
  double& seconds_per_value_;
  Stopwatch since_start_;
  double seconds_spent_ = 0;
  std::deque<Postponed> postponed_;
};

}  // namespace calotype
