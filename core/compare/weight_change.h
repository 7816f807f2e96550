#pragma once

#include "core/compare/contender.h"
#include "core/compare/grid.h"

namespace calotype {

/// A model's weights as it computes with them: W + strength (alpha / rank) B A.
class EffectiveWeights {
 public:
  /// Throws InputError if a LoRA's base is gone.
  EffectiveWeights(const Contender& contender, double lora_strength, const Families& families,
                   const FetchOptions& fetch);

  /// Layer -> [|W - W0|^2, |W0|^2, |W|^2], for every layer that both have in the same shape. A layer is the
  /// weight and the bias of a module; outside the predictor its name starts with its role. It reads one
  /// tensor at a time, and none that the two are known to share.
  Json squares_against(const EffectiveWeights& reference) const;

 private:
  bool is_adapted(const std::string& role, const std::string& name) const;
  Tensor tensor(const std::string& role, const std::string& name) const;

  PartWeights stored_;
  Json stored_fingerprint_;  ///< as a LoRA notes its base's
  PartWeights adapters_;     ///< by the role that they adapt
  double scale_ = 0;
};

/// Puts squares_against() of each column, in the order of `change.columns`, on one list of layers.
void tabulate(WeightChange& change, const std::vector<Json>& squares);

}  // namespace calotype
