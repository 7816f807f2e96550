#include "core/families/nit/sampler.h"

#include <cmath>

#include "core/families/nit/interpolant.h"

namespace calotype::nit {
namespace {

constexpr double kLastSdeTime = 0.04;
// Pictures do not interact, so they are denoised a few at a time: within a CPU's cache, and a GPU's memory.
constexpr int64_t kCpuTokensAtOnce = 4096;
constexpr int64_t kGpuTokensAtOnce = 65536;

/// steps + 1 times, falling to 0. A time can land exactly on a bound of the guidance interval, so the
/// rounding of LibTorch's linspace matters.
Tensor time_grid(int64_t steps, bool is_sde) {
  if (!is_sde) return at::linspace(1, 0, steps + 1, at::kDouble);
  return at::cat({at::linspace(1, kLastSdeTime, steps, at::kDouble), at::zeros({1}, at::kDouble)});
}

}  // namespace

Tensor integrate(const Tensor& noise, const VelocityField& field, const Integration& settings,
                 const at::Generator& generator, const SampleObserver& observer) {
  const int64_t steps = settings.sample.steps;
  const SolverOptions& options = settings.solver;
  const Tensor times = time_grid(steps, options.solver == "sde");
  Tensor x = noise.to(at::kDouble);
  for (int64_t step = 0; step < steps; ++step) {
    const auto t = times[step].item<double>();
    const auto next = times[step + 1].item<double>();
    const double delta = next - t;
    const bool is_last = step + 1 == steps;
    const bool guided =
        settings.sample.guidance > 1 && options.guidance_low <= t && t <= options.guidance_high;
    const Interpolant path(settings.path_type, times[step]);

    Tensor slope = field(x, t, guided);
    if (observer) observer({step, steps, t, x, path.data_from(x, slope)});
    if (options.solver == "heun" && !is_last) slope = (slope + field(x + delta * slope, next, guided)) / 2;
    // With diffusion 2t the drift is v - t score, and the score is -eps / sigma.
    if (options.solver == "sde") slope = slope + t * path.noise_from(x, slope) / path.sigma;
    x = x + delta * slope;
    if (options.solver == "sde" && !is_last) {
      x += std::sqrt(2 * t * -delta) * at::randn(x.sizes(), generator, at::kDouble).to(x.device());
    }
  }
  if (observer) observer({steps, steps, 0, x, x});
  return x;
}

VelocityField guided_field(const Network& network, const std::vector<int64_t>& labels, Grid grid,
                           double guidance, const Compute& compute) {
  const int64_t tokens = grid.rows * grid.columns;
  const int64_t at_once =
      std::max<int64_t>(1, (compute.device.is_cpu() ? kCpuTokensAtOnce : kGpuTokensAtOnce) / tokens);
  const Tensor all_labels = at::tensor(labels).to(compute.device);
  return [=, &network](const Tensor& state, double time, bool guided) {
    const at::NoGradGuard no_gradients;
    const Tensor patches = guided ? at::cat({state, state}) : state;
    const Tensor classes =
        guided ? at::cat({all_labels, at::full_like(all_labels, network.architecture().num_classes)})
               : all_labels;
    const Tensors class_groups = classes.split(at_once);
    Tensors velocities = patches.split(at_once * tokens);
    for (size_t group = 0; group < velocities.size(); ++group) {
      const Tensor& few = class_groups[group];
      Pass pass = compute.pass();
      velocities[group] = network.forward(velocities[group], at::full_like(few, time, at::kFloat), few,
                                          std::vector<Grid>(few.size(0), grid), pass);
    }
    Tensor velocity = at::cat(velocities).to(at::kDouble);
    if (!guided) return velocity;
    const Tensors halves = velocity.chunk(2);
    return halves[1] + guidance * (halves[0] - halves[1]);
  };
}

Tensor initial_noise(const Architecture& architecture, int64_t pictures, Grid grid,
                     const at::Generator& generator) {
  const int64_t patch = architecture.patch_size;
  return at::randn({pictures * grid.rows * grid.columns, architecture.in_channels, patch, patch}, generator,
                   at::kFloat);
}

}  // namespace calotype::nit
