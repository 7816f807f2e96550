#include "core/train/learner.h"

#include <algorithm>
#include <cmath>

#include "core/run/checkpoint_index.h"

namespace calotype {
namespace {

constexpr const char* kAverageUpdates = "ema_updates";
constexpr const char* kGradientNorm = "grad_norm";

/// Brings everything to the host in one transfer, which is the step's only wait for the device.
Json read_record(const StepRecord& record) {
  Tensors pieces;
  for (const auto& [name, value] : record.metrics) pieces.push_back(value.view({1}));
  pieces.insert(pieces.end(), record.noise_levels.begin(), record.noise_levels.end());
  pieces.insert(pieces.end(), record.example_losses.begin(), record.example_losses.end());
  const Tensor host = at::cat(pieces).to(at::kCPU, at::kFloat);
  const float* next = host.const_data_ptr<float>();

  Json figures;
  for (const auto& [name, value] : record.metrics) figures["metrics"][name] = *next++;
  const int64_t examples = (host.numel() - std::ssize(record.metrics)) / 2;
  figures["noise_levels"] = std::vector(next, next + examples);
  figures["example_losses"] = std::vector(next + examples, next + 2 * examples);
  return figures;
}

}  // namespace

Learner::Learner(Model& model, std::unique_ptr<TrainingMethod> method, const OptimizerConfig& optimizer,
                 const EmaConfig& ema)
    : compute_(model.compute()), world_(*compute_.world), method_(std::move(method)) {
  for (const Part& part : model.trained_parts()) {
    TORCH_CHECK(part.shards || world_.size() == 1, part.role, " has not been spread over the ranks");
    const auto shards =
        part.shards ? part.shards : std::make_shared<Shards>(part.module, ShardingPlan{.trained = true});
    TrainedPart trained{shards, AdamW(shards->pieces(), optimizer)};
    if (ema.enabled) trained.average.emplace(shards->pieces(), ema);
    parts_.emplace(part.role, std::move(trained));
  }
}

StepRecord Learner::run_method(const std::vector<Batch>& batches, int64_t step, const Draws& draws) {
  const auto weight_of = [&](const Batch& batch) {
    return batch.is_stand_in ? 0 : method_->weight_of(batch);
  };
  int64_t own_weight = 0;
  for (const Batch& batch : batches) own_weight += weight_of(batch);
  StepRecord record;
  for (const Json& weight : world_.exchange(own_weight)) record.weight += weight.get<int64_t>();
  for (const Batch& batch : batches) {
    if (at::GradMode::is_enabled() && &batch == &batches.back())
      parts_.at(method_->role_at(step)).shards->begin_last_batch();
    const double share = static_cast<double>(weight_of(batch)) / static_cast<double>(record.weight);
    StepContext context(batch, step, share, draws, compute_.pass(), record);
    method_->accumulate(batch, context);
  }
  return record;
}

/// The first `norm_holders` ranks have one copy of the gradient between them.
StepResult Learner::sum_over_ranks(const StepRecord& record, int64_t norm_holders) {
  StepResult result{.weight = record.weight};
  double squared_norm = 0;
  int64_t rank = 0;
  for (const Json& figures : world_.exchange(read_record(record))) {
    for (const auto& [name, value] : figures["metrics"].items()) result.metrics[name] += value.get<double>();
    for (const Json& level : figures["noise_levels"]) result.noise_levels.push_back(level);
    for (const Json& loss : figures["example_losses"]) result.example_losses.push_back(loss);
    if (rank++ < norm_holders) squared_norm += std::pow(figures["metrics"][kGradientNorm].get<double>(), 2);
  }
  if (norm_holders > 0) result.metrics[kGradientNorm] = std::sqrt(squared_norm);
  return result;
}

std::vector<std::string> Learner::names_in(const std::vector<Batch>& batches) {
  Json own = Json::array();
  for (const Batch& batch : batches) {
    if (batch.is_stand_in) continue;
    for (const Example& example : batch.examples) own.push_back(example.name);
  }
  std::vector<std::string> names;
  for (const Json& rank : world_.exchange(own)) {
    for (const Json& name : rank) names.push_back(name);
  }
  return names;
}

StepResult Learner::train(const std::vector<Batch>& batches, int64_t step, double rate, const Draws& draws) {
  const auto clear = c10::make_scope_exit([&] {
    for (auto& [role, any] : parts_) {
      any.optimizer.clear_gradients();
      any.shards->clear_gradients();
    }
  });
  TrainedPart& part = parts_.at(method_->role_at(step));
  StepRecord record = run_method(batches, step, draws);
  part.shards->sum_gradients();
  record.metrics[kGradientNorm] = part.optimizer.gradient_norm();
  StepResult result = sum_over_ranks(record, part.shards->mesh().shard.size());
  if (!std::isfinite(result.metrics["loss"]) || !std::isfinite(result.metrics[kGradientNorm])) {
    result.fault =
        std::isfinite(result.metrics["loss"]) ? "the gradient is not finite" : "the loss is not finite";
    result.samples = names_in(batches);
    return result;
  }
  is_mid_update_ = true;
  part.optimizer.step(rate, result.metrics[kGradientNorm]);
  if (part.average) part.average->update();
  is_mid_update_ = false;
  part.shards->refresh();
  last_good_batch_ = {batches.front()};
  last_good_step_ = step;
  return result;
}

StepResult Learner::measure(const std::vector<Batch>& batches, int64_t step, const Draws& draws) {
  const at::NoGradGuard no_gradients;
  return sum_over_ranks(run_method(batches, step, draws), 0);
}

bool Learner::is_sound() {
  const at::NoGradGuard no_gradients;
  Tensors verdicts;
  for (const StateFile& file : state_files()) {
    for (const auto& [name, tensor] : file.pieces) verdicts.push_back(tensor.isfinite().all());
  }
  const std::vector<Json> finite = world_.exchange(!is_mid_update_ && at::stack(verdicts).all().item<bool>());
  if (std::ranges::count(finite, Json(false)) > 0) return false;
  return last_good_batch_.empty() ||
         std::isfinite(measure(last_good_batch_, last_good_step_, SeededDraws(0)).metrics["loss"]);
}

bool Learner::is_split() const {
  return std::ranges::any_of(parts_, [](const auto& part) { return part.second.shards->is_split(); });
}

bool Learner::has_averages() const {
  return parts_.begin()->second.average.has_value();
}

void Learner::with_averages(const std::function<void()>& action) {
  const auto exchange = [&] {
    for (auto& [role, part] : parts_) {
      if (part.average) part.average->exchange();
    }
  };
  const auto refresh = [&] {
    for (auto& [role, part] : parts_) part.shards->refresh();
  };
  {
    exchange();
    const auto undo = c10::make_scope_exit(exchange);
    refresh();
    action();
  }
  refresh();  // not after an exception, when the other ranks would not join in
}

std::vector<StateFile> Learner::files_of(const std::string& role, const TrainedPart& part) {
  const CheckpointFolder names({});
  std::vector<StateFile> files = {
      {names.weights_file(role), part.shards, weights_of(part.shards->pieces()), {{"format", "pt"}}},
      {names.state_file(role + ".adamw.safetensors"), part.shards, part.optimizer.state()}};
  if (part.average) {
    files.push_back({names.weights_file(averaged_role(role)),
                     part.shards,
                     part.average->weights(),
                     {{"format", "pt"}, {kAverageUpdates, std::to_string(part.average->updates())}}});
  }
  return files;
}

std::vector<StateFile> Learner::state_files() const {
  std::vector<StateFile> files;
  for (const auto& [role, part] : parts_) std::ranges::move(files_of(role, part), std::back_inserter(files));
  return files;
}

void Learner::restore(const fs::path& checkpoint) {
  for (auto& [role, part] : parts_) {
    const std::vector<StateFile> files = files_of(role, part);
    files[0].read(checkpoint, world_);
    files[1].read(checkpoint, world_);
    part.shards->refresh();
    if (!part.average) continue;
    if (world_.leaders(fs::exists(checkpoint / files[2].name)) == true) {
      part.average->set_updates(std::stoll(files[2].read(checkpoint, world_).at(kAverageUpdates)));
    } else {
      for (const auto& [name, average] : files[2].pieces) average.copy_(files[0].pieces.at(name).detach());
    }
  }
}

}  // namespace calotype
