#pragma once

#include <map>
#include <memory>

#include "core/nn/module.h"

namespace calotype {

class Linear;
class LoraAdapter;
class LoraLayer;

/// The LoRA adapters that one forward pass uses: none, by default. It is a value that is cheap to copy, so a
/// block's function captures it, and recomputation sees what the pass saw whatever has run since.
class ActiveAdapters {
 public:
  /// These and one more, on the layers of `base` that have its layers' names. Throws InputError if it does
  /// not fit. `base` must outlive the result.
  [[nodiscard]] ActiveAdapters with(const std::shared_ptr<const LoraAdapter>& adapter, Module& base,
                                    double strength = 1) const;

  bool is_empty() const { return !terms_; }

  /// layer.forward(x), plus the update of each adapter that has that layer.
  Tensor apply(const Linear& layer, const Tensor& x) const;

 private:
  struct Term {
    std::shared_ptr<const LoraLayer> update;
    double strength;
  };
  using Terms = std::multimap<const Linear*, Term>;

  std::shared_ptr<const Terms> terms_;
};

}  // namespace calotype
