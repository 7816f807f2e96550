#include "core/families/wan/flow_table.h"

#include "core/train/flow_shift.h"

namespace calotype::wan {

FlowTable::FlowTable(TableOptions options, std::optional<int64_t> sampler_steps)
    : options_(std::move(options)) {
  const int64_t count = sampler_steps.value_or(options_.timesteps);
  Tensor even = at::linspace(options_.sigma_max, options_.sigma_min,
                             count + (options_.extra_one_step ? 1 : 0), at::kFloat)
                    .narrow(0, 0, count);
  if (options_.inverse_timesteps) even = even.flip(0);
  levels_ = flow_shift(even, options_.shift);
  if (options_.reverse_sigmas) levels_ = 1 - levels_;
  timesteps_ = levels_ * options_.timesteps;
  if (sampler_steps) return;
  const Tensor bell = at::exp(-2 * ((timesteps_ - static_cast<double>(count) / 2) / count).square());
  const Tensor lowered = bell - bell.min();
  weights_ = lowered * (count / lowered.sum());
}

const Tensor& FlowTable::weights() const {
  TORCH_CHECK(weights_.defined(), "a sampler's table has no loss weights");
  return weights_;
}

Tensor FlowTable::training_indices(double low, double high) const {
  const auto scale = static_cast<double>(options_.timesteps);
  const auto edge = [&](size_t side) { return static_cast<int64_t>(options_.index_range[side] * scale); };
  const Tensor indices = at::arange(edge(0), edge(1));
  const Tensor times = timesteps_.index_select(0, indices).to(at::kDouble);
  return indices.masked_select((times >= low * scale) & (times < high * scale));
}

std::vector<double> FlowTable::path() const {
  std::vector<double> levels(levels_.const_data_ptr<float>(),
                             levels_.const_data_ptr<float>() + levels_.numel());
  levels.push_back(options_.inverse_timesteps || options_.reverse_sigmas ? 1 : 0);
  return levels;
}

}  // namespace calotype::wan
