#include "core/nn/fusing.h"

#include <c10/core/CPUAllocator.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/nn/fused.h"
#include "core/nn/threads.h"

namespace calotype::fused {
namespace {

constexpr int64_t kTaskValues = 8192;
constexpr int64_t kKeptScratchValues = 3 << 19;
constexpr int64_t kFewestTaskRows = 64;  // so that the partial sums are far smaller than what they sum

int64_t row_count(const Tensor& x) {
  return x.numel() / x.size(-1);
}

/// Merges neighbouring axes where their strides allow. Nothing if more than two are left before the last.
std::optional<kernels::Rows> as_rows(const Tensor& tensor) {
  if (tensor.stride(-1) != 1) return std::nullopt;
  c10::SmallVector<std::pair<int64_t, int64_t>> axes;  // size and stride, from the inside out
  for (int64_t axis = tensor.dim() - 2; axis >= 0; --axis) {
    if (tensor.size(axis) == 1) continue;
    if (!axes.empty() && axes.back().first * axes.back().second == tensor.stride(axis)) {
      axes.back().first *= tensor.size(axis);
    } else {
      axes.emplace_back(tensor.size(axis), tensor.stride(axis));
    }
  }
  if (axes.size() > 2) return std::nullopt;
  kernels::Rows rows = {.first = start_of(tensor), .outer_stride = axes.empty() ? 0 : axes.back().second};
  if (axes.size() == 2) std::tie(rows.inner, rows.inner_stride) = axes.front();
  return rows;
}

}  // namespace

bool has_instructions() {
#ifdef __x86_64__
  static const bool kHasThem = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return kHasThem;
#else
  return true;
#endif
}

bool has_faster_products() {
#ifdef __x86_64__
  static const bool kHasThem =
      has_instructions() && __builtin_cpu_is("amd") && !__builtin_cpu_supports("avx512f");
  return kHasThem;
#else
  return false;
#endif
}

bool has_idle_adders() {
#ifdef __x86_64__
  static const bool kHasThem = has_faster_products() && __builtin_cpu_is("amdfam19h");  // Zen 3
  return kHasThem;
#else
  return false;
#endif
}

bool is_within_reach(const Tensor& tensor) {
  return has_instructions() && tensor.is_cpu() && tensor.dim() > 0 && tensor.numel() > 0 &&
         !tensor._fw_grad(/*level=*/0).defined();
}

bool can_read(std::initializer_list<Tensor> tensors) {
  return std::ranges::all_of(tensors, [](const Tensor& tensor) {
    return !tensor.defined() ||
           (is_within_reach(tensor) && tensor.size(-1) % kernels::kLanes == 0 &&
            (tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kBFloat16));
  });
}

kernels::Row start_of(const Tensor& tensor) {
  return {tensor.data_ptr(), tensor.scalar_type() == at::kBFloat16};
}

kernels::Strided factor_of(const Tensor& matrix) {
  return {matrix.const_data_ptr<float>(), matrix.stride(0), matrix.stride(1)};
}

RowsOf::RowsOf(Tensor tensor) : tensor_(std::move(tensor)) {
  if (!tensor_.defined()) return;
  if (const auto rows = as_rows(tensor_)) {
    rows_ = *rows;
    return;
  }
  tensor_ = tensor_.contiguous();
  rows_ = {.first = start_of(tensor_), .outer_stride = tensor_.size(-1)};
}

ThreadScratch::ThreadScratch(int64_t count) {
  const auto allocate = [](int64_t size) { return c10::GetCPUAllocator()->allocate(size * sizeof(float)); };
  thread_local const c10::DataPtr kKept = allocate(kKeptScratchValues);
  if (count > kKeptScratchValues) large_ = allocate(count);
  values_ = static_cast<float*>((large_ ? large_ : kKept).get());
}

Tasks::Tasks(const Tensor& x, const Tensor& shared)
    : width_(x.size(-1)),
      groups_(shared.defined() ? row_count(shared) : 1),
      group_rows_(row_count(x) / groups_),
      task_rows_(std::min(group_rows_, std::max(kFewestTaskRows, kTaskValues / width_))),
      group_tasks_((group_rows_ + task_rows_ - 1) / task_rows_) {}

bool Tasks::can_share(const Tensor& x, const Tensor& shared) {
  if (shared.dim() > x.dim() || shared.size(-1) != x.size(-1)) return false;
  bool is_broadcast = false;
  for (int64_t axis = -x.dim(); axis < -1; ++axis) {
    const int64_t size = -axis <= shared.dim() ? shared.size(axis) : 1;
    if (size != 1 && (is_broadcast || size != x.size(axis))) return false;
    is_broadcast = is_broadcast || size != x.size(axis);
  }
  return true;
}

void Tasks::run(const std::function<void(const kernels::Task&)>& work) const {
  in_parallel(groups_ * group_tasks_, task_rows_ * width_, [&](int64_t index) {
    const int64_t group = index / group_tasks_;
    const int64_t row = group * group_rows_ + index % group_tasks_ * task_rows_;
    work({row, std::min(row + task_rows_, (group + 1) * group_rows_), group, index});
  });
}

Tensor Tasks::partial_sums(bool wanted, int64_t widths) const {
  return wanted ? at::empty({groups_, group_tasks_, widths * width_}, at::kFloat) : Tensor();
}

Tensor Tasks::total(const Tensor& partial_sums, at::IntArrayRef shape) {
  if (!partial_sums.defined()) return {};
  return (partial_sums.size(1) == 1 ? partial_sums : partial_sums.sum(1)).view(shape);
}

Tensor new_like(const Tensor& x) {
  return at::empty(x.sizes(), x.options());
}

kernels::Norm norm_kernel(int64_t width, const NormOptions& options) {
  return {width, options.is_centred, static_cast<float>(options.epsilon), static_cast<float>(options.offset)};
}

kernels::Activation activation_kernel(int64_t width, Curve curve) {
  if (curve != Curve::TanhGelu) return {width};
  const float linear = 2 * std::sqrt(2 / std::numbers::pi_v<float>);  // (1 + tanh u) / 2 = sigmoid(2 u)
  return {width, linear, 0.044715F * linear};
}

}  // namespace calotype::fused
