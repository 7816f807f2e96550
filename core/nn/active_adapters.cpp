#include "core/nn/active_adapters.h"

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
  Tensor y = layer.forward(x);
  if (!terms_) return y;
  for (auto [term, end] = terms_->equal_range(&layer); term != end; ++term)
    y = y + term->second.update->forward(x, term->second.strength);
  return y;
}

}  // namespace calotype
