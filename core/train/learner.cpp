#include "core/train/learner.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/nn/updates.h"
#include "core/parallel/token_split.h"
#include "core/run/checkpoint_index.h"

namespace calotype {
namespace {

constexpr const char* kAverageUpdates = "ema_updates";
constexpr const char* kGradientNorm = "grad_norm";

/// By its extremes, which takes one pass and no memory.
Tensor is_finite(const Tensor& values) {
  if (values.numel() == 0) return at::ones({}, at::kBool);
  const auto [least, most] = at::aminmax(values);
  return least.isfinite() & most.isfinite();
}

Json read_series(const std::map<std::string, Tensors>& series) {
  Json figures = Json::object();
  for (const auto& [name, batches] : series) {
    for (const Tensor& batch : batches) {
      const Tensor pairs = batch.t().to(at::kCPU, at::kFloat).contiguous();
      figures[name].push_back(
          std::vector(pairs.const_data_ptr<float>(), pairs.const_data_ptr<float>() + pairs.numel()));
    }
  }
  return figures;
}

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
  figures["series"] = read_series(record.series);
  figures["partial_means"] = read_series(record.partial_means);
  return figures;
}

/// Each batch of each rank gave a sum and a count in turn for each entry.
std::map<std::string, std::vector<double>> series_means(const std::vector<Json>& ranks, const char* kind) {
  std::map<std::string, std::vector<double>> totals;
  for (const Json& figures : ranks) {
    for (const auto& [name, batches] : figures[kind].items()) {
      std::vector<double>& total = totals[name];
      for (const Json& batch : batches) {
        total.resize(std::max(total.size(), batch.size()));
        for (size_t at = 0; at < batch.size(); ++at) total[at] += batch[at].get<double>();
      }
    }
  }
  for (auto& [name, total] : totals) {
    for (size_t at = 0; at < total.size() / 2; ++at) total[at] = total[2 * at] / total[2 * at + 1];
    total.resize(total.size() / 2);
  }
  return totals;
}

}  // namespace

Learner::Learner(Model& model, std::unique_ptr<TrainingMethod> method, const OptimizerConfig& optimizer,
                 const EmaConfig& ema)
    : model_(model), compute_(model.compute()), world_(*compute_.world), method_(std::move(method)) {
  if (world_.sequence_ranks() > 1)
    split_ = split_over(world_.mesh(world_.sequence_ranks(), compute_.device).shard);
  for (const Part& part : model.parts()) {
    if (!part.policy.trained && part.policy.follows.empty()) continue;
    TORCH_CHECK(part.shards || world_.size() == 1 || !part.policy.trained, part.role,
                " has not been spread over the ranks");
    const auto shards = part.shards ? part.shards : std::make_shared<Shards>(part.module, ShardingPlan{});
    if (!part.policy.trained) {
      followers_[part.role] = {shards, part.policy.follows, part.policy.metadata};
      continue;
    }
    TrainedPart trained{shards, make_optimizer(*shards, optimizer), std::nullopt, part.policy.metadata};
    trained.rate_factor = method_->rate_factor(part.role);
    if (ema.enabled) trained.average.emplace(shards->pieces(), ema);
    TrainedPart& kept = parts_.emplace(part.role, std::move(trained)).first->second;
    kept.companions = std::make_shared<std::function<Tensors()>>([&kept] {
      Tensors tensors = kept.optimizer->resident();
      if (!kept.average) return tensors;
      for (const auto& [name, average] : kept.average->weights()) tensors.push_back(average);
      return tensors;
    });
    model.set_companions(part.role, kept.companions);
  }
}

void Learner::advance(const Follower& follower, double decay) {
  const auto values = [](const Shards& shards) {
    Tensors all;
    for (const auto& [name, parameter] : shards.pieces().parameters()) all.push_back(parameter->value);
    return all;
  };
  move_towards(values(*follower.shards), values(*parts_.at(follower.followed).shards), 1 - decay);
  follower.shards->refresh();
}

std::vector<Batch> Learner::passes_of(const std::vector<Batch>& batches, int64_t step, const Draws& draws,
                                      int64_t& total_weight) {
  std::vector<Batch> passes;
  int64_t own_weight = 0;
  for (const Batch& batch : batches) {
    for (int64_t at = 0; at < std::ssize(batch.examples); ++at) {
      if (at == 0 || !method_->can_share_pass(batch.examples[at - 1], batch.examples[at]))
        passes.push_back({.first_position = batch.first_position + at, .is_stand_in = batch.is_stand_in});
      passes.back().examples.push_back(batch.examples[at]);
    }
    own_weight += batch.is_stand_in ? 0 : method_->drawn_weight(batch, step, draws);
  }
  const Batch stand_in = {.examples = {passes[0].examples[0]}, .is_stand_in = true};
  for (const Json& rank : world_.exchange({own_weight, passes.size()})) {
    total_weight += rank[0].get<int64_t>();
    passes.resize(std::max(passes.size(), rank[1].get<size_t>()), stand_in);
  }
  return passes;
}

StepRecord Learner::run_method(const std::vector<Batch>& batches, int64_t step, const Draws& draws) {
  model_.set_training(at::GradMode::is_enabled());
  const auto back_to_evaluation = c10::make_scope_exit([&] { model_.set_training(false); });
  // Ranks that share examples each count their weight, so each gets its share of their loss.
  Pass pass = compute_.pass();
  pass.split = split_;
  StepRecord record;
  const std::vector<Batch> passes = passes_of(batches, step, draws, record.weight);
  for (const Batch& batch : passes) {
    for (auto& [role, part] : parts_) {
      if (at::GradMode::is_enabled() && &batch == &passes.back() && method_->trains(role, step))
        part.shards->begin_last_batch();
    }
    const double share = batch.is_stand_in ? 0
                                           : static_cast<double>(method_->drawn_weight(batch, step, draws)) /
                                                 static_cast<double>(record.weight);
    StepContext context(batch, step, share, draws, pass, record);
    method_->accumulate(batch, context);
  }
  return record;
}

StepResult Learner::sum_over_ranks(const StepRecord& record) {
  StepResult result{.weight = record.weight};
  const std::vector<Json> ranks = world_.exchange(read_record(record));
  result.series = series_means(ranks, "series");
  for (const auto& [name, mean] : series_means(ranks, "partial_means")) result.metrics[name] = mean[0];
  for (const Json& figures : ranks) {
    for (const auto& [name, batches] : figures["partial_means"].items()) {
      for (const Json& batch : batches) result.partial_weights[name] += batch[1].get<double>();
    }
    for (const auto& [name, value] : figures["metrics"].items()) {
      const auto term = value.get<double>();
      result.metrics[name] += name.starts_with(kGradientNorm) ? term * term : term;
    }
  }
  for (const Json& figures : world_.without_repeats(ranks)) {
    for (const Json& level : figures["noise_levels"]) result.noise_levels.push_back(level);
    for (const Json& loss : figures["example_losses"]) result.example_losses.push_back(loss);
  }
  for (auto& [name, value] : result.metrics) {
    if (name.starts_with(kGradientNorm)) value = std::sqrt(value);
  }
  return result;
}

std::vector<std::string> Learner::names_in(const std::vector<Batch>& batches) {
  Json own = Json::array();
  for (const Batch& batch : batches) {
    if (batch.is_stand_in) continue;
    for (const Example& example : batch.examples) own.push_back(example.name);
  }
  std::vector<std::string> names;
  for (const Json& rank : world_.without_repeats(world_.exchange(own))) {
    for (const Json& name : rank) names.push_back(name);
  }
  return names;
}

StepResult Learner::train(const std::vector<Batch>& batches, int64_t step, double rate, const Draws& draws) {
  const auto clear = c10::make_scope_exit([&] {
    for (auto& [role, any] : parts_) {
      any.optimizer->clear_gradients();
      any.shards->clear_gradients();
    }
  });
  StepRecord record = run_method(batches, step, draws);
  std::vector<std::pair<TrainedPart*, std::string>> trained;  // with the name of the norm that clips it
  Tensors norms = {at::zeros({}, compute_.device)};
  for (auto& [role, part] : parts_) {
    if (!method_->trains(role, step)) continue;
    const std::string norm = method_->clips_parts_apart() ? cat(kGradientNorm, "_", role) : kGradientNorm;
    trained.emplace_back(&part, norm);
    part.shards->sum_gradients();
    // The ranks of the first group have one copy of the gradient between them.
    if (world_.place().rank >= part.shards->mesh().shard.size()) continue;
    record.metrics[norm] = norms.emplace_back(part.optimizer->gradient_norm());
  }
  record.metrics[kGradientNorm] = at::stack(norms).norm();
  StepResult result = sum_over_ranks(record);
  if (!std::isfinite(result.metrics["loss"]) || !std::isfinite(result.metrics[kGradientNorm])) {
    result.fault =
        std::isfinite(result.metrics["loss"]) ? "the gradient is not finite" : "the loss is not finite";
    result.samples = names_in(batches);
    return result;
  }
  is_mid_update_ = true;
  for (const auto& [part, norm] : trained) {
    part->optimizer->step(rate * part->rate_factor, result.metrics[norm], step);
    if (part->average) part->average->update();
    part->shards->refresh();
  }
  for (const auto& [role, follower] : followers_) advance(follower, method_->follower_decay(step));
  is_mid_update_ = false;
  last_good_batch_ = {batches.front()};
  last_good_step_ = step;
  return result;
}

StepResult Learner::measure(const std::vector<Batch>& batches, int64_t step, const Draws& draws) {
  const at::NoGradGuard no_gradients;
  return sum_over_ranks(run_method(batches, step, draws));
}

bool Learner::is_sound() {
  const at::NoGradGuard no_gradients;
  Tensors verdicts;
  for (const StateFile& file : state_files()) {
    for (const auto& [name, tensor] : file.pieces)
      verdicts.push_back(is_finite(tensor.get()).to(compute_.device));
  }
  const std::vector<Json> finite = world_.exchange(!is_mid_update_ && at::stack(verdicts).all().item<bool>());
  if (std::ranges::count(finite, Json(false)) > 0) return false;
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

StateFile Learner::weights_file(const std::string& role, const std::shared_ptr<Shards>& shards,
                                TextMap metadata) {
  metadata["format"] = "pt";
  return {CheckpointFolder({}).weights_file(role), shards, state_of(weights_of(shards->pieces())),
          std::move(metadata)};
}

std::vector<StateFile> Learner::files_of(const std::string& role, const TrainedPart& part) {
  const CheckpointFolder names({});
  std::vector<StateFile> files = {weights_file(role, part.shards, part.metadata),
                                  {names.state_file(role + "." + part.optimizer->name() + ".safetensors"),
                                   part.shards, part.optimizer->state()}};
  if (part.average) {
    files.push_back({names.weights_file(averaged_role(role)), part.shards, state_of(part.average->weights()),
                     files[0].metadata});
    files.back().metadata[kAverageUpdates] = std::to_string(part.average->updates());
  }
  return files;
}

std::vector<StateFile> Learner::state_files() const {
  std::vector<StateFile> files;
  for (const auto& [role, part] : parts_) std::ranges::move(files_of(role, part), std::back_inserter(files));
  for (const auto& [role, follower] : followers_)
    files.push_back(weights_file(role, follower.shards, follower.metadata));
  return files;
}

std::vector<std::string> Learner::restore(const fs::path& checkpoint) {
  const auto is_stored = [&](const StateFile& file) {
    return world_.leaders(fs::exists(checkpoint / file.name)) == true;
  };
  for (auto& [role, part] : parts_) {
    const std::vector<StateFile> files = files_of(role, part);
    files[0].read(checkpoint, world_);
    files[1].read(checkpoint, world_);
    part.shards->refresh();
    if (!part.average) continue;
    if (is_stored(files[2])) {
      part.average->set_updates(std::stoll(files[2].read(checkpoint, world_).at(kAverageUpdates)));
    } else {
      for (const auto& [name, average] : files[2].pieces) average.set(files[0].pieces.at(name).get());
    }
  }
  std::vector<std::string> started_anew;
  for (const auto& [role, follower] : followers_) {
    if (const StateFile file = weights_file(role, follower.shards, follower.metadata); is_stored(file)) {
      file.read(checkpoint, world_);
      follower.shards->refresh();
    } else {
      advance(follower, 0);
      started_anew.push_back(role);
    }
  }
  return started_anew;
}

}  // namespace calotype
