#include "core/compare/weight_change.h"

#include <array>
#include <cmath>
#include <cstring>
#include <set>

#include "core/base/text.h"

namespace calotype {
namespace {

using Squares = std::array<double, 3>;

std::string module_of(const std::string& tensor) {
  const bool is_named_for_it = tensor.ends_with(".weight") || tensor.ends_with(".bias");
  return is_named_for_it ? tensor.substr(0, tensor.rfind('.')) : tensor;
}

double sum_of_squares(const Tensor& values) {
  return values.square().sum(at::kDouble).item<double>();
}

/// A layer that started at zero has changed by all of itself.
double relative_change(const Squares& squares) {
  const auto [difference, before, after] = squares;
  return difference == 0 ? 0 : std::sqrt(difference / (before > 0 ? before : after));
}

/// Weights that are not finite give null.
Squares squares_in(const Json& stored) {
  Squares squares;
  for (size_t at = 0; at < squares.size(); ++at)
    squares[at] = stored[at].is_null() ? NAN : stored[at].get<double>();
  return squares;
}

/// blocks.2 comes before blocks.10.
struct NaturalOrder {
  bool operator()(const std::string& first, const std::string& second) const {
    return ::strverscmp(first.c_str(), second.c_str()) < 0;
  }
};

}  // namespace

EffectiveWeights::EffectiveWeights(const Contender& contender, double lora_strength, const Families& families,
                                   const FetchOptions& fetch) {
  const ModelSource source = contender.open();
  const ModelDescription& description = source.description;
  if (contender.is_lora()) {
    const LoraOptions options = lora_options(description);
    stored_ = open_base(description, families, fetch).weights;
    stored_fingerprint_ = description.lora.at("fingerprint");
    scale_ = lora_strength * options.alpha / static_cast<double>(options.rank);
    for (const auto& [role, tensors] : stored_) {
      if (role.starts_with(kPredictor) && source.weights.contains(lora_role(role)))
        adapters_[role] = source.weights.at(lora_role(role));
    }
    return;
  }
  // A pretrained tokenizer that was trained on is all in its description.
  stored_ = source.weights.contains(kPredictor) || source.weights.contains(kAutoencoder)
                ? source.weights
                : families.named(description.family).encoder_weights(description, fetch);
  stored_fingerprint_ = base_reference({.path = source.path, .weights = stored_}).at("fingerprint");
}

bool EffectiveWeights::is_adapted(const std::string& role, const std::string& name) const {
  return name.ends_with(".weight") && adapters_.contains(role) &&
         adapters_.at(role).contains(module_of(name) + ".lora_A.weight");
}

Tensor EffectiveWeights::tensor(const std::string& role, const std::string& name) const {
  const auto wide = [](const StoredTensor& stored) { return load_tensor(stored).to(at::kFloat); };
  Tensor weight = wide(stored_.at(role).at(name));
  if (!is_adapted(role, name)) return weight;
  const StoredTensors& adapter = adapters_.at(role);
  return weight.addmm_(wide(adapter.at(module_of(name) + ".lora_B.weight")),
                       wide(adapter.at(module_of(name) + ".lora_A.weight")), 1, scale_);
}

Json EffectiveWeights::squares_against(const EffectiveWeights& reference) const {
  const bool shares_base = stored_fingerprint_ == reference.stored_fingerprint_;
  std::map<std::string, Squares> layers;
  for (const auto& [role, tensors] : stored_) {
    if (!reference.stored_.contains(role)) continue;
    const StoredTensors& theirs = reference.stored_.at(role);
    for (const auto& [name, stored] : tensors) {
      if (!theirs.contains(name) || theirs.at(name).shape != stored.shape) continue;
      const std::string module = module_of(name);
      Squares& squares = layers[role == kPredictor ? module : cat(role, ".", module)];
      const std::string weight = module + ".weight";
      if (shares_base && !is_adapted(role, weight) && !reference.is_adapted(role, weight)) continue;
      const Tensor before = reference.tensor(role, name);
      const Tensor after = tensor(role, name);
      squares[0] += sum_of_squares(after - before);
      squares[1] += sum_of_squares(before);
      squares[2] += sum_of_squares(after);
    }
  }
  return layers;
}

void tabulate(WeightChange& change, const std::vector<Json>& squares) {
  std::set<std::string, NaturalOrder> changed;
  for (const Json& column : squares) {
    for (const auto& [layer, own] : column.items()) {
      if (squares_in(own)[0] != 0) changed.insert(layer);
    }
  }
  change.layers.assign(changed.begin(), changed.end());
  for (size_t at = 0; at < squares.size(); ++at) {
    ColumnChange& column = change.columns[at];
    Squares total = {};
    for (const std::string& layer : change.layers) {
      const bool is_compared = squares[at].contains(layer);
      const Squares own = is_compared ? squares_in(squares[at][layer]) : Squares{};
      column.layers.push_back(is_compared ? relative_change(own) : NAN);
      if (own[0] != 0) std::ranges::transform(total, own, total.begin(), std::plus());
    }
    column.total = relative_change(total);
    if (!column.problem.empty()) continue;
    if (squares[at].empty()) column.problem = "The two have no layer in common.";
    if (!std::isfinite(column.total)) column.problem = "Some weights are not finite.";
  }
}

}  // namespace calotype
