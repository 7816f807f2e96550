#include "core/nn/lora.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

[[noreturn]] void refuse_target(const std::string& target,
                                const std::map<std::string, const Linear*>& layers) {
  std::set<std::string> endings;
  for (const auto& [path, layer] : layers) {
    // A final number says little without the name before it: "to_out.0".
    const size_t last_letter = path.find_last_not_of(".0123456789");
    endings.insert(path.substr(path.rfind('.', last_letter) + 1));
  }
  throw InputError(cat("The LoRA target '", printable(target),
                       "' matches no linear layer. Their names end in ",
                       join_some({endings.begin(), endings.end()}, 24), "."));
}

}  // namespace

LoraLayer::LoraLayer(int64_t inputs, int64_t outputs, int64_t rank, double alpha)
    : alpha_(alpha),
      down_(add_parameter("lora_A.weight", {rank, inputs}, Init::normal(1 / static_cast<double>(rank)))),
      up_(add_parameter("lora_B.weight", {outputs, rank})) {}

Tensor LoraLayer::added_to(const Tensor& weight, double strength) const {
  const at::NoGradGuard no_gradients;
  const auto wide = [&](const Tensor& x) { return x.to(weight.device(), at::kFloat); };
  return at::addmm(wide(weight), wide(up_.value), wide(down_.value), 1, strength * scale())
      .to(weight.scalar_type());
}

LoraAdapter::LoraAdapter(Module& base, const LoraOptions& options) {
  if (options.rank < 1 || !std::isfinite(options.alpha) || options.alpha <= 0) {
    throw InputError(
        cat("A LoRA's rank and alpha must be above 0, but are ", options.rank, " and ", options.alpha, "."));
  }
  if (options.targets.empty()) throw InputError("A LoRA needs at least one target.");
  const auto candidates = linear_layers(base);
  std::set<std::string> chosen;
  for (const std::string& target : options.targets) {
    bool is_found = false;
    for (const auto& [path, layer] : candidates) {
      if (!path_ends_with(path, target)) continue;
      chosen.insert(path);
      is_found = true;
    }
    if (!is_found) refuse_target(target, candidates);
  }
  for (const std::string& path : chosen) add_layer(path, *candidates.at(path), options.rank, options.alpha);
}

LoraLayer& LoraAdapter::add_layer(const std::string& name, const Linear& adapted, int64_t rank,
                                  double alpha) {
  TORCH_CHECK(!layers_.contains(name), "the adapter already has ", name);
  const Shape& shape = adapted.weight().shape;
  auto& layer = add<LoraLayer>(name, shape[1], shape[0], rank, alpha);
  layers_[name] = &layer;
  return layer;
}

std::vector<std::pair<const Linear*, const LoraLayer*>> LoraAdapter::paired_with(Module& base) const {
  const auto candidates = linear_layers(base);
  std::vector<std::pair<const Linear*, const LoraLayer*>> pairs;
  for (const auto& [name, update] : layers_) {
    const Shape shape = {update->up().shape[0], update->down().shape[1]};
    const auto found = candidates.find(name);
    if (found == candidates.end() || found->second->weight().shape != shape) {
      throw InputError(cat("The LoRA was made for another model: this one has no layer ", name, " of shape ",
                           format_shape(shape), "."));
    }
    pairs.emplace_back(found->second, update);
  }
  return pairs;
}

std::map<std::string, const Linear*> linear_layers(Module& module) {
  std::map<std::string, const Linear*> layers;
  for (const auto& [path, descendant] : module.descendants()) {
    if (const auto* layer = dynamic_cast<const Linear*>(descendant)) layers[path] = layer;
  }
  return layers;
}

bool path_ends_with(std::string_view path, std::string_view ending) {
  return path == ending || (path.ends_with(ending) && path[path.size() - ending.size() - 1] == '.');
}

}  // namespace calotype
