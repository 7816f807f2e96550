#include "core/families/wan/flow.h"

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/encoders/opening.h"

namespace calotype::wan {
namespace {

int64_t entry_count(const std::vector<FlowMethod::Turn>& turns) {
  int64_t count = 0;
  for (const FlowMethod::Turn& turn : turns) count += turn.indices.numel();
  return count;
}

/// Zero, but it gives all of an encoder's parameters a gradient. Stills do not reach its temporal layers, and
/// ranks must update alike.
Tensor touch_encoder(Module& autoencoder) {
  Tensors firsts;
  for (const auto& [name, parameter] : autoencoder.parameters()) {
    if (name.starts_with("encoder.")) firsts.push_back(parameter->value.flatten()[0]);
  }
  return 0 * at::stack(firsts).sum();
}

}  // namespace

FlowMethod::FlowMethod(const WanModel& model, const Settings& settings)
    : model_(model),
      options_(settings.section<MethodOptions>("method")),
      seed_(settings.get("train.seed")),
      table_(options_.table) {
  const double boundary = model.network().boundary.value_or(0);
  for (const Expert& expert : model.experts())
    all_turns_.push_back({expert, expert.role == kLowExpert ? table_.training_indices(0, boundary)
                                                            : table_.training_indices(boundary)});
  for (const auto& [expert, indices] : turns()) {
    if (indices.numel() > 0) continue;
    settings.refuse(settings.was_given("method.index_range") ? "method.index_range" : "method.experts",
                    cat("leaves the ", expert.name.empty() ? "model" : expert.name + "-noise expert",
                        " no noise level to train on. Widen the table's range"));
  }
}

std::vector<FlowMethod::Turn> FlowMethod::turns() const {
  std::vector<Turn> turns = all_turns_;
  std::erase_if(turns, [&](const Turn& turn) {
    const std::string& role = turn.expert.role;
    return !model_.part(model_.has_part(lora_role(role)) ? lora_role(role) : role).policy.trained;
  });
  return turns.empty() ? all_turns_ : turns;  // the encoders alone may be trained
}

FlowMethod::Turn FlowMethod::turn_at(int64_t step) const {
  const std::vector<Turn> trained = turns();
  const auto entry = static_cast<int64_t>(RandomStream(seed_, "expert", step).below(entry_count(trained)));
  return entry < trained.front().indices.numel() ? trained.front() : trained.back();
}

bool FlowMethod::trains(const std::string& role, int64_t step) const {
  if (role == kAutoencoder || role == kTextEncoder) return true;
  const std::string expert = turn_at(step).expert.role;
  return role == expert || role == lora_role(expert);
}

bool FlowMethod::can_share_pass(const Example& first, const Example& second) const {
  return first.levels.defined() ? first.levels.sizes() == second.levels.sizes()
                                : first.latent.sizes() == second.latent.sizes();
}

Tensor FlowMethod::entries(const Tensor& column, const Work& work) const {
  return column.index_select(0, work.indices).to(model_.compute().device);
}

void FlowMethod::encode_conditions(Work& work) const {
  const Batch& batch = work.batch;
  Pass& pass = work.context.pass();
  const Autoencoder& autoencoder = model_.autoencoder();
  Tensor opening;
  if (batch.examples[0].levels.defined()) {
    const Tensor pixels = to_signed_unit(stacked(batch, &Example::levels, pass.device));
    work.clean = autoencoder.encode(pixels);
    if (wants_openings()) {
      Tensors clips = pixels.unbind();
      for (Tensor& clip : clips) clip = opening_clip(clip.select(1, 0), clip.size(1));
      opening = autoencoder.encode(at::stack(clips));
    }
  } else {
    work.clean = stacked(batch, &Example::latent, pass.device);
    if (wants_openings()) opening = stacked(batch, &Example::opening, pass.device);
  }
  if (opening.defined()) work.conditioning.opening = opening_channels(opening, autoencoder.frame_stride());
  // By causality, latent frame 0 is what the first frame alone encodes to. A still is never given.
  if (const int64_t frames = work.clean.size(2); model_.network().task == kEitherToVideo && frames > 1) {
    const Tensor has_picture = work.context.uniform("picture") < options_.picture_share;
    work.conditioning.given = has_picture.unsqueeze(1) & (at::arange(frames, pass.device) == 0);
  }

  std::vector<std::string> prompts(batch.examples.size());
  std::ranges::transform(batch.examples, prompts.begin(), &Example::caption);
  std::vector<uint64_t> seeds(prompts.size());
  for (int64_t at = 0; at < std::ssize(seeds); ++at)
    seeds[at] = RandomStream(seed_, "dropout", work.context.step(), batch.first_position + at).next();
  work.conditioning.text = model_.encode_text(prompts, pass, seeds);
}

void FlowMethod::add_noise(Work& work, const Turn& turn) const {
  work.noise =
      work.context.normal("noise", Shape(work.clean.size(0), work.clean[0].numel())).view(work.clean.sizes());
  if (work.conditioning.given.defined())
    work.noise = at::where(over_cells(work.conditioning.given), work.clean, work.noise);
  const Tensor places = work.context.uniform_on_host("time").to(at::kDouble) * turn.indices.numel();
  work.indices = turn.indices.index_select(0, places.to(at::kLong));
  work.noised = at::lerp(work.clean, work.noise, over_cells(entries(table_.levels(), work)));
}

void FlowMethod::predict(Work& work, const Turn& turn) const {
  work.velocity = model_.predict(turn.expert.role, work.noised, entries(table_.timesteps(), work),
                                 work.conditioning, work.context.pass());
}

Tensor FlowMethod::loss(const Work& work, const Turn& turn, double share) const {
  Tensor cells = (work.velocity - (work.noise - work.clean)).square().mean(1);
  if (const Tensor masks = loss_masks(work.batch, cells.device()); masks.defined())
    cells = cells * masks.unsqueeze(1);
  const Tensor frames = cells.mean({2, 3});  // [B, f]
  const Tensor& given = work.conditioning.given;
  const Tensor counted =
      given.defined() && options_.first_frame == "skip" ? (~given).to(at::kFloat) : at::ones_like(frames);
  const Tensor errors = (frames * counted).sum(1) / counted.sum(1);
  const Tensor losses = options_.weighting == "bell" ? errors * entries(table_.weights(), work) : errors;

  StepContext& context = work.context;
  context.report_examples(entries(table_.levels(), work), errors);
  context.report_series("loss_by_frame", (frames * counted).sum(0), counted.sum(0));
  context.report("mse", share * errors.mean());
  if (!turn.expert.name.empty()) {
    context.report("loss_" + turn.expert.name, losses.mean());
    context.report("mse_" + turn.expert.name, errors.mean());
  }
  return share * losses.mean();
}

void FlowMethod::accumulate(const Batch& batch, StepContext& context) {
  // Validation, step 0, measures every expert.
  const std::vector<Turn> due = context.step() == 0 ? turns() : std::vector{turn_at(context.step())};
  for (const Turn& turn : due) {
    Work work = {batch, context};
    encode_conditions(work);
    add_noise(work, turn);
    predict(work, turn);
    const Tensor value =
        loss(work, turn, static_cast<double>(turn.indices.numel()) / static_cast<double>(entry_count(due)));
    context.backward(model_.is_training(kAutoencoder) ? value + touch_encoder(model_.autoencoder()) : value);
  }
}

}  // namespace calotype::wan
