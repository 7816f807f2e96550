#include "core/families/sana/sampler.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cmath>

#include "core/families/sana/trigflow.h"
#include "core/families/shared/sampling.h"
#include "core/train/flow_shift.h"

namespace calotype::sana {
namespace {

/// The most values in the stream of the pictures that go through the network together.
constexpr int64_t kSampledValuesAtOnce = int64_t{4096} * 2240;

int64_t pictures_at_once(const Transformer& network, const Tensor& x) {
  return kSampledValuesAtOnce / (network.architecture().width * x.size(2) * x.size(3));
}

double log_signal_ratio(double level) {
  return std::log((1 - level) / level);
}

}  // namespace

std::vector<double> teacher_levels(int64_t steps, double shift) {
  std::vector<double> levels(steps + 1);
  for (int64_t step = 0; step < steps; ++step) {
    const double even = 0.999 * (1 - static_cast<double>(step) / static_cast<double>(steps));
    levels[step] = flow_shift(even, shift);
  }
  return levels;
}

std::vector<double> student_angles(int64_t steps, double middle_angle) {
  if (steps == 2) return {kLargestAngle, middle_angle, 0};
  std::vector<double> angles(steps + 1);
  for (int64_t step = 0; step < steps; ++step)
    angles[step] = kLargestAngle * (1 - static_cast<double>(step) / static_cast<double>(steps));
  return angles;
}

Tensor sample_teacher(const Transformer& teacher, const Shape& shape, const Text& text, const Text& unguided,
                      const SamplerOptions& options, Pass& pass, const SampleObserver& observer) {
  const at::NoGradGuard no_gradients;
  const std::vector<double> levels = teacher_levels(options.steps, options.shift);
  Tensor x = seeded_noise(shape, options.seed).to(pass.device);
  Tensor previous;
  for (int64_t step = 0; step < options.steps; ++step) {
    const double level = levels[step];
    const Tensor velocity =
        in_groups(x.size(0), pictures_at_once(teacher, x), [&](int64_t first, int64_t end) {
          const Tensor few = x.slice(0, first, end);
          const Tensor time =
              few.new_full({end - first}, std::floor(1000 * level) * teacher.architecture().time_scale);
          Tensor prompted = teacher.forward(few, {time, text.rows(first, end)}, pass);
          if (options.guidance <= 1) return prompted;
          return at::lerp(teacher.forward(few, {time, unguided.repeated(end - first)}, pass), prompted,
                          options.guidance);
        });
    const Tensor estimate = x - level * velocity;
    if (observer) observer({step, options.steps, level, x, estimate});
    Tensor target = estimate;
    if (step > 0 && step + 1 < options.steps) {
      const double ahead = log_signal_ratio(levels[step + 1]) - log_signal_ratio(level);
      const double behind = log_signal_ratio(level) - log_signal_ratio(levels[step - 1]);
      target = estimate + (estimate - previous) * (ahead / (2 * behind));
    }
    x = at::lerp(target, x, levels[step + 1] / level);
    previous = estimate;
  }
  if (observer) observer({options.steps, options.steps, 0, x, x});
  return x;
}

Tensor sample_student(const Transformer& student, const Shape& shape, const Text& text,
                      const SamplerOptions& options, Pass& pass, const SampleObserver& observer) {
  const at::NoGradGuard no_gradients;
  const at::Generator generator = at::detail::createCPUGenerator(options.seed);
  const auto draw = [&] { return at::randn(shape, generator, at::kFloat).to(pass.device); };
  const std::vector<double> angles = student_angles(options.steps, options.middle_angle);
  Tensor x = kDataDeviation * draw();
  const auto for_each = [&](double value) { return x.new_full({shape[0]}, value); };
  for (int64_t step = 0; step < options.steps; ++step) {
    const Tensor angle = for_each(angles[step]);
    const Tensor guidance = for_each(options.guidance);
    const Tensor scaled = x / kDataDeviation;
    const Tensor f = in_groups(x.size(0), pictures_at_once(student, x), [&](int64_t first, int64_t end) {
      return trigflow(student, scaled.slice(0, first, end),
                      {angle.slice(0, first, end), text.rows(first, end), guidance.slice(0, first, end)},
                      pass);
    });
    const Tensor estimate = clean_estimate(angle, x, f);
    if (observer) {
      const double level = std::min(1.0, noise_level_at(angle)[0].item<double>());
      observer({step, options.steps, level, scaled, estimate / kDataDeviation});
    }
    x = step + 1 < options.steps ? mix_at(for_each(angles[step + 1]), estimate, draw()) : estimate;
  }
  x = x / kDataDeviation;
  if (observer) observer({options.steps, options.steps, 0, x, x});
  return x;
}

}  // namespace calotype::sana
