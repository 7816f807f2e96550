#include "core/families/grn/text_model.h"

#include <array>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/grn/refine.h"
#include "core/families/grn/sampler.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/sampling.h"
#include "core/families/shared/text_parts.h"
#include "core/hub/model_files.h"

namespace calotype::grn {
namespace {

constexpr std::array kTaskTags = {"<T2I>", "<T2V>", "<I2V>"};

Task task_of(const Grid& grid, bool has_first_frame) {
  return grid.frames == 1 ? Task::TextToImage : has_first_frame ? Task::ImageToVideo : Task::TextToVideo;
}

/// The network on samples in any order. It sees them by falling length, so that equal ones attend as a batch.
Tensor sorted_forward(const TextNetwork& network, const Tensor& digits, const Tensors& text,
                      const Tensor& shares, const std::vector<Grid>& grids, Pass& pass) {
  const auto segment = [&](int64_t sample) { return Segment{grids[sample], text[sample].size(0)}; };
  std::vector<int64_t> order(grids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t sample) { return segment(sample).length(); });
  std::vector<int64_t> starts = {0};
  for (const Grid& grid : grids) starts.push_back(starts.back() + grid.tokens());

  std::vector<Segment> segments;
  Tensors rows;
  Tensors tokens;
  for (const int64_t sample : order) {
    segments.push_back(segment(sample));
    rows.push_back(text[sample]);
    tokens.push_back(at::arange(starts[sample], starts[sample + 1]));
  }
  const Tensor places = at::cat(tokens).to(pass.device);
  const Tensor logits =
      network.forward(digits.index_select(0, places), at::cat(rows).to(pass.device),
                      shares.index_select(0, at::tensor(order).to(pass.device)), segments, pass);
  return logits.contiguous().index_select(0, places.argsort());
}

class TextMethod : public RefineMethod {
 public:
  TextMethod(const TextModel& model, const Settings& settings)
      : RefineMethod(model.codec(), settings.section<RefineOptions>("method")),
        model_(model),
        has_clips_(model.description().frames > 1) {}

  std::vector<std::string> prompts_for(std::vector<std::string> captions) const override {
    std::vector<std::string> prompts;
    for (const std::string& caption : captions) {
      prompts.push_back(model_.tagged(caption, Task::TextToImage));
      if (has_clips_ && options().picture_share < 1)
        prompts.push_back(model_.tagged(caption, Task::TextToVideo));
      if (has_clips_ && options().picture_share > 0)
        prompts.push_back(model_.tagged(caption, Task::ImageToVideo));
    }
    return prompts;
  }

 private:
  Prediction predict(const Batch& batch, const Corrupted& input, StepContext& context) const override {
    std::vector<std::string> prompts(batch.examples.size());
    for (size_t at = 0; at < prompts.size(); ++at)
      prompts[at] =
          model_.tagged(batch.examples[at].caption, task_of(input.grids[at], input.has_first_frame[at]));
    const Tensors text = model_.encode_text(prompts, context.pass());
    return {sorted_forward(model_.network(), input.digits, text, input.measured_shares, input.grids,
                           context.pass()),
            input.measured_shares};
  }

  const TextModel& model_;
  bool has_clips_;
};

}  // namespace

TextModel::TextModel(const ModelDescription& description, const Compute& compute,
                     std::shared_ptr<Autoencoder> autoencoder)
    : Model(description, compute, std::move(autoencoder)),
      network_(std::make_shared<TextNetwork>(
          TextArchitecture::from_json(description.network, "the model's description"))) {
  add_part(kPredictor, network_, trained_on(compute));
  byte_encoder_ = add_byte_encoder(*this, network_->architecture().text_channels);
}

Codec TextModel::codec() const {
  return {{network_->architecture().hbq_round, Hbq::Digits::Bit}, description().autoencoder};
}

std::string TextModel::tagged(const std::string& prompt, Task task) const {
  const bool has_tag =
      std::ranges::any_of(kTaskTags, [&](const char* tag) { return prompt.find(tag) != std::string::npos; });
  if (has_tag || prompt.empty() || network_->architecture().is_prefix()) return prompt;
  return kTaskTags.at(static_cast<size_t>(task)) + prompt;
}

TextStates* TextModel::text_states() const {
  if (byte_encoder_) return nullptr;
  if (text_states_) return &*text_states_;
  const int64_t width =
      prompt_encoder_.emplace(description().text_encoder, terminal_downloads()).stored().config.width;
  check_text_width(*this, width, network_->architecture().text_channels,
                   "Name the one that it was trained with.", "network");
  return &text_states_.emplace(prompt_encoder_->states(compute()));
}

Tensors TextModel::encode_text(const std::vector<std::string>& prompts, Pass& pass) const {
  if (!byte_encoder_) return text_states()->rows(prompts);
  Tensors rows = byte_encoder_->forward(prompts, pass).unbind();
  for (size_t at = 0; at < rows.size(); ++at)
    rows[at] = rows[at].slice(0, 0, std::ssize(prompts[at]) + 1);  // with an end mark
  return rows;
}

Tensors TextModel::encode_pictures(const std::vector<Image>& pictures, const SampleRequest& request) const {
  if (pictures.size() > 1) throw InputError("This model takes only a first frame. Give one --image.");
  if (request.frames <= 1)
    throw InputError("A first frame needs a clip to start. Give --frames above 1, or leave out the picture.");
  return {autoencoder().latent_of(to_tensor(pictures[0]).unsqueeze(1))};
}

uint64_t TextModel::activation_bytes(const Workload& batch) const {
  // In tensors of [tokens, width] and bytes a value. The norms keep fp32 ones.
  constexpr int64_t kUsualTextTokens = 128;
  constexpr auto kFloatBytes = int64_t{sizeof(float)};
  const TextArchitecture& sizes = network_->architecture();
  const auto value = static_cast<int64_t>(at::elementSize(compute().dtype));
  const int64_t block = (10 + 4 * sizes.mlp_width / sizes.embed_dim) * value + 6 * kFloatBytes;
  const int64_t kept = kept_by_blocks(batch, sizes.depth, kFloatBytes, block);
  const int64_t text = std::min<int64_t>(kUsualTextTokens, description().text_encoder.at("tokens"));
  return kept * (batch.tokens + batch.examples * text) * sizes.embed_dim +
         12 * kFloatBytes * batch.tokens * sizes.digits();
}

std::unique_ptr<TrainingMethod> TextModel::make_method(const Settings& settings,
                                                       const MethodResources& /*resources*/) {
  if (settings.get("preview.frames") == 1 ||
      (settings.get("preview.frames").is_null() && description().frames == 1)) {
    if (!settings.get("preview.references").empty())
      settings.refuse("preview.references",
                      "are first frames, but the previews are stills. Raise preview.frames, or remove them");
  }
  return std::make_unique<TextMethod>(*this, settings);
}

Grid TextModel::grid_for(const SampleRequest& request) const {
  return {(request.frames - 1) / autoencoder().frame_stride() + 1, request.size.height / size_multiple(),
          request.size.width / size_multiple()};
}

void TextModel::check_request(const SampleRequest& request) const {
  if (autoencoder().frame_stride() == 0)
    throw InputError("This model needs an autoencoder for clips. Name another.");
  const Grid grid = grid_for(request);
  if (const Grid span = position_span(grid); grid.rows > span.rows || grid.columns > span.columns) {
    throw InputError(cat("This model has positions for at most ", span.columns * size_multiple(), "x",
                         span.rows * size_multiple(), " pixels in that shape, not ", request.size.width, "x",
                         request.size.height, ". Choose a smaller size."));
  }
  check_negative_prompt(request);
  check_sampler(request);
}

Tensor TextModel::sample(const SampleRequest& request, const SampleObserver& observer) const {
  const at::NoGradGuard no_gradients;
  Pass pass = compute().pass();
  const TextArchitecture& sizes = network_->architecture();
  Canvas canvas{grid_for(request), codec(), sizes.digits(), sizes.embed_dim, Manner::of(sizes)};
  Tensors first_frames;
  for (const Tensors& own : request.references) {
    if (!own.empty()) first_frames.push_back(canvas.codec.digits_of(tokens_of(own[0])));
  }
  if (!first_frames.empty()) canvas.first_frames = at::stack(first_frames).to(pass.device);

  // A frozen encoder is slow to start, so it sees the negative prompt with the others.
  std::vector<std::string> prompts = request.prompts;
  for (std::string& prompt : prompts) prompt = tagged(prompt, task_of(canvas.grid, !first_frames.empty()));
  prompts.push_back(request.negative);
  const Tensors text = encode_text(prompts, pass);
  canvas.predict = [&](const Tensor& digits, const Tensor& shares, const std::vector<int64_t>& samples,
                       bool is_conditioned) {
    Tensors own(samples.size());
    std::ranges::transform(samples, own.begin(),
                           [&](int64_t sample) { return is_conditioned ? text[sample] : text.back(); });
    return sorted_forward(*network_, digits, own, shares, std::vector(samples.size(), canvas.grid), pass);
  };
  return refine(*this, canvas, request, observer);
}

}  // namespace calotype::grn
