#include "core/train/learner.h"

#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <cmath>

namespace calotype {
namespace {

constexpr const char* kAverageUpdates = "ema_updates";

std::string optimizer_file(const std::string& role) {
  return role + ".adamw.safetensors";
}

/// Brings everything to the host in one transfer, which is the step's only wait for the device.
StepResult read_record(const StepRecord& record) {
  Tensors pieces;
  for (const auto& [name, value] : record.metrics) pieces.push_back(value.view({1}));
  pieces.insert(pieces.end(), record.noise_levels.begin(), record.noise_levels.end());
  pieces.insert(pieces.end(), record.example_losses.begin(), record.example_losses.end());
  const Tensor host = at::cat(pieces).to(at::kCPU, at::kFloat);
  const float* next = host.const_data_ptr<float>();

  StepResult result;
  for (const auto& [name, value] : record.metrics) result.metrics[name] = *next++;
  const int64_t examples = (host.numel() - std::ssize(record.metrics)) / 2;
  result.noise_levels.assign(next, next + examples);
  result.example_losses.assign(next + examples, next + 2 * examples);
  return result;
}

}  // namespace

Learner::Learner(Model& model, std::unique_ptr<TrainingMethod> method, const OptimizerConfig& optimizer,
                 const EmaConfig& ema)
    : compute_(model.compute()), method_(std::move(method)) {
  for (const Part& part : model.trained_parts()) {
    TrainedPart trained{part.module, AdamW(*part.module, optimizer)};
    if (ema.enabled) trained.average.emplace(*part.module, ema);
    parts_.emplace(part.role, std::move(trained));
  }
}

StepRecord Learner::run_method(const std::vector<Batch>& batches, int64_t step, const Draws& draws) {
  int64_t total_weight = 0;
  for (const Batch& batch : batches) total_weight += method_->weight_of(batch);
  StepRecord record;
  for (const Batch& batch : batches) {
    const double share = static_cast<double>(method_->weight_of(batch)) / static_cast<double>(total_weight);
    StepContext context(batch, step, share, draws, compute_.pass(), record);
    method_->accumulate(batch, context);
  }
  return record;
}

StepResult Learner::train(const std::vector<Batch>& batches, int64_t step, double rate, const Draws& draws) {
  const auto clear = c10::make_scope_exit([&] {
    for (auto& [role, any] : parts_) any.optimizer.clear_gradients();
  });
  TrainedPart& part = parts_.at(method_->role_at(step));
  StepRecord record = run_method(batches, step, draws);
  record.metrics["grad_norm"] = part.optimizer.gradient_norm();
  StepResult result = read_record(record);
  if (!std::isfinite(result.metrics["loss"])) {
    result.fault = "the loss is not finite";
  } else if (!std::isfinite(result.metrics["grad_norm"])) {
    result.fault = "the gradient is not finite";
  } else {
    is_mid_update_ = true;
    part.optimizer.step(rate, result.metrics["grad_norm"]);
    if (part.average) part.average->update();
    is_mid_update_ = false;
    last_good_batch_ = {batches.front()};
    last_good_step_ = step;
  }
  return result;
}

StepResult Learner::measure(const std::vector<Batch>& batches, int64_t step, const Draws& draws) {
  const at::NoGradGuard no_gradients;
  return read_record(run_method(batches, step, draws));
}

Tensors Learner::TrainedPart::tensors() const {
  Tensors all;
  for (const TensorMap& group :
       {weights_of(*module), optimizer.state(), average ? average->weights() : TensorMap()}) {
    for (const auto& [name, tensor] : group) all.push_back(tensor);
  }
  return all;
}

bool Learner::is_sound() {
  if (is_mid_update_) return false;
  const at::NoGradGuard no_gradients;
  for (const auto& [role, part] : parts_) {
    Tensors verdicts;
    for (const Tensor& tensor : part.tensors()) verdicts.push_back(tensor.isfinite().all());
    if (!at::stack(verdicts).all().item<bool>()) return false;
  }
  return last_good_batch_.empty() ||
         std::isfinite(measure(last_good_batch_, last_good_step_, SeededDraws(0)).metrics["loss"]);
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
  exchange();
  const auto undo = c10::make_scope_exit(exchange);
  action();
}

uint64_t Learner::state_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [role, part] : parts_) {
    for (const Tensor& tensor : part.tensors()) bytes += tensor.nbytes();
  }
  return bytes;
}

void Learner::save(const CheckpointFolder& checkpoint) const {
  for (const auto& [role, part] : parts_) {
    save_tensors(checkpoint.weights_file(role), weights_of(*part.module), {{"format", "pt"}});
    save_tensors(checkpoint.state_file(optimizer_file(role)), part.optimizer.state());
    if (!part.average) continue;
    save_tensors(checkpoint.weights_file(averaged_role(role)), part.average->weights(),
                 {{"format", "pt"}, {kAverageUpdates, std::to_string(part.average->updates())}});
  }
}

void Learner::restore(const CheckpointFolder& checkpoint) {
  for (auto& [role, part] : parts_) {
    part.optimizer.restore(read_safetensors(checkpoint.state_file(optimizer_file(role))).tensors);
    const fs::path average_file = checkpoint.weights_file(averaged_role(role));
    if (!part.average || !fs::exists(average_file)) continue;
    const Safetensors average = read_safetensors(average_file);
    part.average->restore(average.tensors, std::stoll(average.metadata.at(kAverageUpdates)));
  }
}

}  // namespace calotype
