#include "core/families/wan/model.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/encoders/opening.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/sampling.h"
#include "core/families/shared/text_parts.h"
#include "core/families/wan/flow.h"
#include "core/families/wan/names.h"
#include "core/families/wan/sampler.h"
#include "core/hub/model_files.h"

namespace calotype::wan {
namespace {

/// The most values in the tokens of the clips that go through the network together.
constexpr int64_t kTokenValuesAtOnce = 4096 * 3072;

}  // namespace

// Channel c of latent frame k stands for frame stride * (k - 1) + c + 1, and all of latent frame 0 for the
// first.
Tensor opening_channels(const Tensor& latents, int64_t frame_stride, bool has_last_frame) {
  const Tensor mask =
      latents.new_zeros({latents.size(0), frame_stride, latents.size(2), latents.size(3), latents.size(4)});
  mask.select(2, 0).fill_(1);
  if (has_last_frame) mask.select(2, -1).select(1, -1).fill_(1);
  return at::cat({mask, latents}, 1);
}

WanModel::WanModel(const ModelDescription& description, const Compute& compute,
                   std::shared_ptr<Autoencoder> autoencoder)
    : Model(description, compute, std::move(autoencoder)), network_(Network::from_json(description.network)) {
  for (const auto& [name, role] : WanModel::experts()) {
    add_part(role, transformers_[role] = std::make_shared<Transformer>(network_.architecture),
             trained_on(compute));
    if (network_.boundary) take_turns(role);
  }
  byte_encoder_ = add_byte_encoder(*this, network_.architecture.text_width);
}

std::vector<Expert> WanModel::experts() const {
  if (!network_.boundary) return Model::experts();
  return {{"high", kPredictor}, {"low", kLowExpert}};
}

NativeLayers WanModel::native_layers() const {
  return native_layers_of(*transformers_.at(kPredictor));
}

std::string WanModel::architecture_name() const {
  const std::string size = network_.size_name();
  if (published_network(size).architecture != network_.architecture) return "Wan";
  return (size == "T2V-1.3B" ? "Wan2.1-" : "Wan2.2-") + size;
}

FirstFrame WanModel::first_frame() const {
  if (network_.task == kTextToVideo) return FirstFrame::Never;
  return network_.task == kImageToVideo ? FirstFrame::Required : FirstFrame::Optional;
}

Tensors WanModel::encode_pictures(const std::vector<Image>& pictures, const SampleRequest& request) const {
  if (network_.task == kEitherToVideo) {
    if (pictures.size() > 1) throw InputError("This model takes only a first frame. Give one --image.");
    return {autoencoder().latent_of(to_tensor(pictures[0]).unsqueeze(1))};
  }
  if (pictures.size() > (request.frames > 1 ? 2 : 1))
    throw InputError("This model takes a first frame and, for a longer clip, a last. Give fewer --image.");
  const at::NoGradGuard no_gradients;
  const auto pixels = [&](size_t which) {
    return which < pictures.size() ? to_signed_unit(to_tensor(pictures[which])) : Tensor();
  };
  const Tensor latents =
      autoencoder().encode(opening_clip(pixels(0), request.frames, pixels(1)).unsqueeze(0));
  return {opening_channels(latents, autoencoder().frame_stride(), pictures.size() > 1)[0].cpu()};
}

const PromptEncoder& WanModel::prompt_encoder() const {
  if (prompt_encoder_) return *prompt_encoder_;
  PromptEncoder opened(description().text_encoder, terminal_downloads());
  check_text_width(*this, opened.stored().config.width, network_.architecture.text_width,
                   "Name its own model with model.text_encoder.");
  return prompt_encoder_.emplace(std::move(opened));
}

TextStates* WanModel::text_states() const {
  if (has_part(kTextEncoder)) return nullptr;
  if (text_states_) return &*text_states_;
  return &text_states_.emplace(prompt_encoder().states(compute()));
}

Tensor WanModel::encode_text(const std::vector<std::string>& prompts, Pass& pass,
                             const std::vector<uint64_t>& dropout_seeds) const {
  if (byte_encoder_) return byte_encoder_->forward(prompts, pass);
  const Tensor states =
      trained_t5_ ? trained_t5_->forward(prompt_encoder().tokenize(prompts), pass,
                                         is_training(kTextEncoder) ? dropout_seeds : std::vector<uint64_t>())
                  : at::pad_sequence(text_states()->rows(prompts), /*batch_first=*/true).to(pass.device);
  return at::constant_pad_nd(states, {0, 0, 0, text_tokens() - states.size(1)});
}

Tensor WanModel::predict(const std::string& role, const Tensor& latents, const Tensor& timesteps,
                         const Conditioning& conditioning, Pass& pass) const {
  bring(role);
  const Tensor input = conditioning.opening.defined() ? at::cat({latents, conditioning.opening}, 1) : latents;
  const Tensor times =
      conditioning.given.defined() ? at::where(conditioning.given, 0, timesteps.unsqueeze(1)) : timesteps;
  return transformers_.at(role)->forward(input, times, conditioning.text, pass);
}

uint64_t WanModel::activation_bytes(const Workload& batch) const {
  // In tensors of [tokens, width] and bytes a value. A block's norms and gates keep fp32 ones.
  const Architecture& sizes = network_.architecture;
  const auto value = static_cast<int64_t>(at::elementSize(compute().dtype));
  const int64_t block = (18 + 2 * sizes.hidden / sizes.width()) * value + 5 * int64_t{sizeof(float)};
  const int64_t kept = batch.recompute ? sizes.blocks * value + 3 * block / 2 : (sizes.blocks + 1) * block;
  return kept * (batch.tokens + batch.examples * text_tokens() / 4) * sizes.width();
}

void WanModel::unfreeze_encoder(const std::string& role, const Settings& settings) {
  if (role == kAutoencoder) {
    if (autoencoder().parameter_count() == 0)
      settings.refuse("method.train_encoders", "holds ae, but `pixels` has no weights. Leave it out");
    autoencoder().keep_loaded();
    unfreeze(role);
  } else if (!has_part(role)) {
    trained_t5_ = std::make_shared<T5Encoder>(prompt_encoder().stored().config);
    add_part(role, trained_t5_, trained_on(compute()));
  }
}

std::unique_ptr<TrainingMethod> WanModel::make_method(const Settings& settings,
                                                      const MethodResources& /*resources*/) {
  const auto options = settings.section<MethodOptions>("method");
  for (const std::string& role : options.train_encoders) unfreeze_encoder(role, settings);
  if (options.experts != "both") freeze(options.experts == "high" ? kLowExpert : kPredictor);
  return std::make_unique<FlowMethod>(*this, settings);
}

void WanModel::check_request(const SampleRequest& request) const {
  check_negative_prompt(request);
}

Tensor WanModel::predict_in_groups(const std::string& role, const Tensor& latents, double timestep,
                                   const Conditioning& conditioning, Pass& pass) const {
  const int64_t count = latents.size(0);
  const int64_t values = latents[0][0].numel() / (kPatch * kPatch) * network_.architecture.width();
  return in_groups(count, kTokenValuesAtOnce / values, [&](int64_t first, int64_t end) {
    const auto few = [&](const Tensor& all) { return all.defined() ? all.slice(0, first, end) : all; };
    return predict(
        role, few(latents), few(latents.new_full({count}, timestep)),
        {few(conditioning.text.expand({count, -1, -1})), few(conditioning.opening), few(conditioning.given)},
        pass);
  });
}

Tensor WanModel::sample(const SampleRequest& request, const SampleObserver& observer) const {
  const at::NoGradGuard no_gradients;
  Pass pass = compute().pass();
  const auto config = from_values<SampleConfig>(request.options);
  const auto options = from_values<SamplerOptions>(request.options);
  const int64_t frames = (request.frames - 1) / autoencoder().frame_stride() + 1;
  const int64_t cell = autoencoder().compression();
  Tensor state = seeded_noise({request.count(), latent_channels(), frames, request.size.height / cell,
                               request.size.width / cell},
                              request.seed)
                     .to(pass.device);

  // A frozen encoder is slow to start, so it sees the negative prompt with the others.
  std::vector<std::string> prompts = request.prompts;
  if (config.guidance > 1) prompts.push_back(request.negative);
  const Tensor text = encode_text(prompts, pass);
  Conditioning conditioning = {text.narrow(0, 0, request.count())};
  Tensors pictures;
  for (const Tensors& own : request.references) pictures.insert(pictures.end(), own.begin(), own.end());
  const Tensor start = pictures.empty() ? Tensor() : at::stack(pictures).to(pass.device);
  TORCH_CHECK(start.defined() || first_frame() != FirstFrame::Required, "the clip's first frame is missing");
  if (network_.task == kImageToVideo) {
    conditioning.opening = start;
  } else if (start.defined()) {
    conditioning.given = (at::arange(frames, pass.device) == 0).repeat({request.count(), 1});
  }
  const auto with_start = [&](const Tensor& x) {
    return conditioning.given.defined() ? at::where(over_cells(conditioning.given), start, x) : x;
  };

  const NoiseGrid grid = noise_grid(options.solver, config.steps, options.shift);
  Solver solver(options.solver, grid.levels);
  for (int64_t step = 0; step < config.steps; ++step) {
    const double timestep = grid.timesteps[step];
    const bool is_low = network_.boundary && timestep < 1000 * *network_.boundary;
    const Expert expert = experts()[is_low ? 1 : 0];
    const Tensor seen = with_start(state);
    Tensor velocity = predict_in_groups(expert.role, seen, timestep, conditioning, pass);
    if (config.guidance > 1) {
      const Tensor unguided =
          predict_in_groups(expert.role, seen, timestep,
                            {text.narrow(0, -1, 1), conditioning.opening, conditioning.given}, pass);
      velocity = at::lerp(unguided, velocity,
                          is_low ? options.guidance_2.value_or(config.guidance) : config.guidance);
    }
    if (observer)
      observer({step, config.steps, grid.levels[step], state,
                with_start(state - grid.levels[step] * velocity), expert.name});
    state = solver.advance(state, velocity);
  }
  if (observer) observer({config.steps, config.steps, 0, state, with_start(state)});
  return with_start(state);
}

}  // namespace calotype::wan
