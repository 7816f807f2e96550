#include "core/nn/active_adapters.h"

#include "core/nn/fused.h"
#include "core/nn/lora.h"

namespace calotype {

ActiveAdapters ActiveAdapters::with(const std::shared_ptr<const LoraAdapter>& adapter, Module& base,
                                    double strength) const {
  const auto terms = terms_ ? std::make_shared<Terms>(*terms_) : std::make_shared<Terms>();
  for (const auto& [layer, update] : adapter->paired_with(base))
    terms->emplace(layer, Term{{adapter, update}, strength});  // a layer keeps its adapter alive
  ActiveAdapters more;
  more.terms_ = terms;
  return more;
}

Tensor ActiveAdapters::apply(const Linear& layer, const Tensor& x) const {
  if (!terms_ || !terms_->contains(&layer)) return layer.forward(x);
  // Several adapters are one of the sum of their ranks.
  fused::LowRank sum;
  for (auto [term, end] = terms_->equal_range(&layer); term != end; ++term) {
    const LoraLayer& update = *term->second.update;
    const fused::LowRank next = {update.down().like(x), update.up().like(x),
                                 term->second.strength * update.scale()};
    sum = !sum.down.defined() ? next
                              : fused::LowRank{at::cat({sum.down * sum.strength, next.down * next.strength}),
                                               at::cat({sum.up, next.up}, 1), 1};
  }
  return layer.forward(x, sum);
}

}  // namespace calotype
