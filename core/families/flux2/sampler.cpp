#include "core/families/flux2/sampler.h"

#include "core/families/flux2/schedule.h"

namespace calotype::flux2 {
namespace {

/// Along the first axis, between one picture and the next.
constexpr int64_t kPictureSpacing = 10;

}  // namespace

Tensor to_tokens(const Tensor& latents) {
  return latents.flatten(2).mT();
}

Tensor coordinates_of(const Tensors& pictures) {
  std::vector<int64_t> coordinates;
  for (int64_t index = 0; index < std::ssize(pictures); ++index) {
    const int64_t columns = pictures[index].size(3);
    const int64_t cells = pictures[index].size(2) * columns;
    for (int64_t cell = 0; cell < cells; ++cell)
      coordinates.insert(coordinates.end(), {kPictureSpacing * index, cell / columns, cell % columns, 0});
  }
  return at::tensor(coordinates).view({-1, kAxes});
}

Tensor predict_velocity(const Transformer& transformer, const Tensor& latents, const Tensor& noise_levels,
                        const Conditioning& conditioning, Pass& pass) {
  const auto for_each_picture = [&](const Tensor& x) {
    return x.to(pass.device, pass.dtype).expand({latents.size(0), -1, -1});
  };
  Tensors pictures = conditioning.references;
  pictures.insert(pictures.begin(), latents);
  const Tensor coordinates = coordinates_of(pictures);
  for (Tensor& picture : pictures) picture = for_each_picture(to_tokens(picture));
  const Tensor velocity = transformer.forward(at::cat(pictures, 1), coordinates,
                                              for_each_picture(conditioning.text), noise_levels, pass);
  return velocity.slice(1, 0, pictures[0].size(1)).mT().reshape(latents.sizes());
}

Tensor sample(const Transformer& transformer, const Tensor& noise, const Conditioning& conditioning,
              const SamplerOptions& options, Pass& pass, const SampleObserver& observer) {
  const bool is_guided = options.guidance > 1 && !options.is_distilled;
  TORCH_CHECK(options.steps > 0, "sampling needs at least one step");
  TORCH_CHECK(!is_guided || options.unguided_text.defined(), "guidance needs the text to guide away from");
  const at::NoGradGuard no_gradients;
  const std::vector<double> levels = noise_schedule(noise.size(2) * noise.size(3), options.steps);
  Tensor x = noise.to(pass.device, at::kFloat);
  for (int64_t step = 0; step < options.steps; ++step) {
    const double level = levels[step];
    const auto velocity_for = [&](const Tensor& text) {
      return predict_velocity(transformer, x, at::full({x.size(0)}, level, x.options()),
                              {text, conditioning.references}, pass);
    };
    Tensor velocity = velocity_for(conditioning.text);
    if (is_guided) velocity = at::lerp(velocity_for(options.unguided_text), velocity, options.guidance);
    if (observer) observer({step, options.steps, level, x, x - level * velocity});
    x = x + (levels[step + 1] - level) * velocity;
  }
  if (observer) observer({options.steps, options.steps, 0, x, x});
  return x;
}

}  // namespace calotype::flux2
