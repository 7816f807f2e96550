#include "core/nn/packing.h"

#include <algorithm>

namespace calotype {

Packing::Packing(std::vector<int64_t> lengths, at::Device device) : lengths_(std::move(lengths)) {
  std::vector<int64_t> offsets = {0};
  std::vector<int64_t> owners;
  for (const int64_t length : lengths_) {
    if (runs_.empty() || runs_.back().length != length) runs_.push_back({0, length});
    ++runs_.back().count;
    owners.insert(owners.end(), length, std::ssize(offsets) - 1);
    offsets.push_back(offsets.back() + length);
  }
  offsets_ = at::tensor(offsets).to(device, at::kInt);
  owners_ = at::tensor(owners).to(device);
}

int64_t Packing::longest() const {
  return std::ranges::max(lengths_);
}

Tensor Packing::per_token(const Tensor& rows) const {
  // The backward pass adds up thousands of tokens for each row, which needs fp32.
  return rows.to(at::kFloat).index_select(0, owners_).to(rows.scalar_type());
}

Tensor Packing::mean_per_sequence(const Tensor& values) const {
  return at::zeros({std::ssize(lengths_)}, values.options()).index_add(0, owners_, values) / offsets_.diff();
}

Tensor Packing::grouped(const Tensor& tokens) const {
  return tokens.unflatten(0, {-1, is_uniform() ? lengths_[0] : 1});
}

Tensor Packing::for_groups(const Tensor& rows) const {
  return (is_uniform() ? rows : per_token(rows)).unsqueeze(1);
}

}  // namespace calotype
