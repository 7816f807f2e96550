#include "core/families/flux2/model.h"

#include <span>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/families/flux2/dopsd.h"
#include "core/families/flux2/flow.h"
#include "core/families/flux2/layouts.h"
#include "core/families/flux2/prompt_encoder.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/sampling.h"
#include "core/families/shared/text_parts.h"
#include "core/hub/model_files.h"
#include "core/train/pipeline_folder.h"

namespace calotype::flux2 {
namespace {

/// Pictures do not interact, so they are denoised a few at a time: up to this many values in a stream.
constexpr int64_t kStreamValuesAtOnce = 4096 * 3072;

/// Each picture's references [C, h, w] -> each reference of all pictures [B, C, h, w]
Tensors stacked_references(std::span<const Tensors> references, at::Device device) {
  Tensors all;
  for (size_t which = 0; which < references[0].size(); ++which) {
    Tensors rows(references.size());
    std::ranges::transform(references, rows.begin(), [&](const Tensors& own) { return own[which]; });
    all.push_back(at::stack(rows).to(device));
  }
  return all;
}

/// Joins the reports of groups of pictures that are denoised one after another. They are passed on with the
/// last group's.
class JoinedObserver {
 public:
  explicit JoinedObserver(SampleObserver observer) : observer_(std::move(observer)) {}

  SampleObserver for_group(bool is_last) {
    if (!observer_) return {};
    return [this, is_last](SamplerStep step) {
      auto& [states, estimates] = earlier_[step.done];
      states.push_back(step.state.cpu());
      estimates.push_back(step.estimate.cpu());
      if (!is_last) return;
      step.state = at::cat(std::exchange(states, {}));
      step.estimate = at::cat(std::exchange(estimates, {}));
      observer_(step);
    };
  }

 private:
  SampleObserver observer_;
  std::map<int64_t, std::pair<Tensors, Tensors>> earlier_;
};

}  // namespace

bool have_same_sizes(const Tensors& first, const Tensors& second) {
  return std::ranges::equal(
      first, second, [](const Tensor& one, const Tensor& other) { return one.sizes() == other.sizes(); });
}

Flux2Model::Flux2Model(const ModelDescription& description, const Compute& compute,
                       std::shared_ptr<Autoencoder> autoencoder)
    : Model(description, compute, std::move(autoencoder)),
      transformer_(std::make_shared<Transformer>(
          Architecture::read({description.network.at("transformer"), "the model's description"}))) {
  add_part(kPredictor, transformer_, trained_on(compute));
  byte_encoder_ = add_byte_encoder(*this, transformer_->architecture().text_width);
}

NativeLayers Flux2Model::native_layers() const {
  return flux2::native_layers(transformer_->architecture());
}

std::string Flux2Model::architecture_name() const {
  const int64_t width = transformer_->architecture().width();
  return width == 3072 ? "Flux.2-klein-4b" : width == 4096 ? "Flux.2-klein-9b" : "Flux.2-klein";
}

TextStates* Flux2Model::text_states() const {
  if (byte_encoder_) return nullptr;
  if (text_states_) return &*text_states_;
  const std::string path = description().text_encoder.at("path");
  const auto encoder = std::make_shared<const PromptEncoder>(text_pipeline(path, terminal_downloads()));
  check_text_width(*this, encoder->width(), transformer_->architecture().text_width);
  const int64_t tokens = text_tokens();
  const Pass plain = {compute().device, compute().dtype, BlockRunner()};
  return &text_states_.emplace(TextStates::Encoder{
      .encode =
          [=](const std::vector<std::string>& prompts) {
            Pass pass = plain;
            return encoder->encode(prompts, pass, tokens).unbind();
          },
      .fingerprint =
          [=] { return hash_bytes(cat("prompt states ", tokens, plain.dtype), encoder->fingerprint()); },
      .bytes_per_prompt = tokens * encoder->width() * at::elementSize(plain.dtype),
      .prompts_at_once = plain.device.is_cpu() ? 2U : 8U});
}

Tensor Flux2Model::encode(const std::vector<std::string>& prompts, Pass& pass) const {
  return byte_encoder_ ? byte_encoder_->forward(prompts, pass)
                       : at::stack(text_states()->rows(prompts)).to(pass.device);
}

Conditioning Flux2Model::conditioning(const std::vector<std::string>& prompts,
                                      const std::vector<Tensors>& references, Pass& pass) const {
  return {encode(prompts, pass), stacked_references(references, pass.device)};
}

Pass Flux2Model::teacher_pass(Pass pass) const {
  pass.adapters = teacher_;
  return pass;
}

uint64_t Flux2Model::activation_bytes(const Workload& batch) const {
  constexpr int64_t kKeptByBlock = 28;  // tensors of [tokens, width], the wider ones counted in parts
  const Architecture& sizes = transformer_->architecture();
  const int64_t depth = sizes.double_blocks + sizes.single_blocks;
  const int64_t kept = kept_by_blocks(batch, depth, 1, kKeptByBlock);
  return kept * (batch.tokens + batch.examples * text_tokens()) * sizes.width() *
         at::elementSize(compute().dtype);
}

std::unique_ptr<TrainingMethod> Flux2Model::make_method(const Settings& settings,
                                                        const MethodResources& resources) {
  const auto options = settings.section<MethodOptions>("method");
  if (settings.get("method.name") == "flow") {
    if (is_distilled() && !settings.get("model.path").is_null())
      resources.warn(
          "Flow training wears away a distilled model's few-step ability. Train the base model, or use "
          "method.name: dopsd.");
    return std::make_unique<FlowMethod>(*this, options);
  }
  if (!is_distilled())
    resources.warn("D-OPSD takes a few unguided steps, which only a distilled model is made for.");
  const auto lora = settings.section<LoraConfig>("lora");
  add_follower(kTeacher, {lora.targets, *lora.rank, *lora.alpha});
  teacher_ = ActiveAdapters().with(adapter(kTeacher), *transformer_);
  return std::make_unique<DopsdMethod>(*this, options);
}

void Flux2Model::check_request(const SampleRequest& request) const {
  if (is_distilled() && !request.negative.empty()) {
    throw InputError(
        "A distilled model takes no guidance, and so no negative prompt. Leave it out, or use the base "
        "model.");
  }
  check_negative_prompt(request);
}

Tensor Flux2Model::sample(const SampleRequest& request, const SampleObserver& observer) const {
  const at::NoGradGuard no_gradients;
  Pass pass = request.by_teacher ? teacher_pass(compute().pass()) : compute().pass();
  const auto config = from_values<SampleConfig>(request.options);
  SamplerOptions options = {
      .steps = config.steps, .guidance = config.guidance, .is_distilled = is_distilled()};
  if (config.guidance > 1 && !is_distilled()) options.unguided_text = encode({request.negative}, pass);
  const Tensor noise =
      seeded_noise({request.count(), latent_channels(), request.size.height / size_multiple(),
                    request.size.width / size_multiple()},
                   request.seed);
  std::vector<Tensors> references = request.references;
  references.resize(request.count());

  const int64_t most = kStreamValuesAtOnce / transformer_->architecture().width() /
                       (noise.size(2) * noise.size(3) + text_tokens());
  // A frozen encoder is slow to start, so it sees all the prompts at once.
  std::map<std::string, Tensor> states;
  for (const std::string& prompt : request.prompts) states[prompt];
  std::vector<std::string> distinct(states.size());
  std::ranges::transform(states, distinct.begin(), [](const auto& entry) { return entry.first; });
  const Tensor encoded = encode(distinct, pass).cpu();
  for (size_t at = 0; at < distinct.size(); ++at) states[distinct[at]] = encoded[static_cast<int64_t>(at)];

  JoinedObserver joined(observer);
  Tensors pictures;
  for (int64_t first = 0, end = 0; first < request.count(); first = end) {
    for (++end;
         end < request.count() && end - first < most && have_same_sizes(references[first], references[end]);)
      ++end;
    Tensors text;
    for (const std::string& prompt : std::span(request.prompts).subspan(first, end - first))
      text.push_back(states[prompt]);
    const Conditioning group = {
        at::stack(text), stacked_references(std::span(references).subspan(first, end - first), pass.device)};
    pictures.push_back(flux2::sample(*transformer_, noise.slice(0, first, end), group, options, pass,
                                     joined.for_group(end == request.count())));
  }
  return at::cat(pictures);
}

}  // namespace calotype::flux2
