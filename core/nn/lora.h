#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/nn/layers.h"

// Low-rank adaptation (Hu et al., arXiv 2106.09685): a linear layer W x becomes W x + (alpha / r) B A x.
namespace calotype {

/// The update of one layer. A starts normal with deviation 1 / r and B at zero, so it starts as no change.
class LoraLayer : public Module {
 public:
  LoraLayer(int64_t inputs, int64_t outputs, int64_t rank, double alpha);

  /// In the dtype of `weight`. The sum is taken in fp32, but bf16 rounds small updates away.
  Tensor added_to(const Tensor& weight, double strength = 1) const;

  Parameter& down() const { return down_; }  ///< A, [r, inputs]
  Parameter& up() const { return up_; }      ///< B, [outputs, r]
  int64_t rank() const { return down_.shape[0]; }
  double scale() const { return alpha_ / static_cast<double>(rank()); }

 private:
  double alpha_;
  Parameter& down_;
  Parameter& up_;
};

struct LoraOptions {
  /// Each matches the end of a layer's path, from a dot on: "to_q", "attn.to_out.0".
  std::vector<std::string> targets;
  int64_t rank = 16;
  double alpha = 16;
};

/// A module apart from the one that it adapts, with parameters named <layer>.lora_A.weight and
/// <layer>.lora_B.weight. It knows layers by name only, so it serves every base of the same shape. A pass
/// uses it through ActiveAdapters.
class LoraAdapter : public Module {
 public:
  LoraAdapter() = default;
  /// Without storage, like any new module. Throws InputError for a target that matches no linear layer.
  LoraAdapter(Module& base, const LoraOptions& options);

  LoraLayer& add_layer(const std::string& name, const Linear& adapted, int64_t rank, double alpha);
  const std::map<std::string, const LoraLayer*>& layers() const { return layers_; }

  /// Each update with the layer of `base` that it is for. Throws InputError if one is absent or differs in
  /// size.
  std::vector<std::pair<const Linear*, const LoraLayer*>> paired_with(Module& base) const;

 private:
  std::map<std::string, const LoraLayer*> layers_;
};

/// By path.
std::map<std::string, const Linear*> linear_layers(Module& module);

/// Whether `ending` is the whole path, or follows a dot at its end.
bool path_ends_with(std::string_view path, std::string_view ending);

}  // namespace calotype
