#include "core/nn/updates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/nn/fusing.h"
#include "core/nn/threads.h"

namespace calotype {
namespace {

constexpr int64_t kSpanValues = 8192;

bool are_dense_floats(std::initializer_list<const Tensors*> lists) {
  const Tensors& first = **lists.begin();
  return std::ranges::all_of(lists, [&](const Tensors* list) {
    return std::ranges::equal(*list, first, [](const Tensor& tensor, const Tensor& like) {
      return fused::has_instructions() && tensor.is_cpu() && tensor.scalar_type() == at::kFloat &&
             tensor.is_contiguous() && tensor.numel() == like.numel();
    });
  });
}

/// Some consecutive values of one tensor in a list.
struct ValueSpan {
  size_t tensor;
  int64_t first;
  int64_t count;

  float* in(const Tensors& list) const { return list[tensor].data_ptr<float>() + first; }
};

std::vector<ValueSpan> spans_of(const Tensors& list) {
  std::vector<ValueSpan> spans;
  for (size_t tensor = 0; tensor < list.size(); ++tensor) {
    for (int64_t first = 0; first < list[tensor].numel(); first += kSpanValues)
      spans.push_back({tensor, first, std::min(kSpanValues, list[tensor].numel() - first)});
  }
  return spans;
}

void for_each_span(const std::vector<ValueSpan>& spans, const std::function<void(const ValueSpan&)>& work) {
  in_parallel(std::ssize(spans), kSpanValues, [&](int64_t index) { work(spans[index]); });
}

kernels::Adam adam_after(float updates, const AdamRates& rates) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  return {.gradient_scale = narrow(1 / rates.gradient_divisor.value_or(1)),
          .mean_decay = narrow(rates.betas[0]),
          .mean_share = narrow(1 - rates.betas[0]),
          .square_decay = narrow(rates.betas[1]),
          .square_share = narrow(1 - rates.betas[1]),
          .kept = narrow(1 - rates.rate * rates.weight_decay),
          .rate = narrow(rates.rate / (1 - std::pow(rates.betas[0], updates))),
          .root_scale = narrow(1 / std::sqrt(1 - std::pow(rates.betas[1], updates))),
          .epsilon = narrow(rates.epsilon)};
}

}  // namespace

Tensor joint_norm(const Tensors& tensors) {
  if (!are_dense_floats({&tensors})) return at::stack(at::_foreach_norm(tensors)).norm();
  const std::vector<ValueSpan> spans = spans_of(tensors);
  std::vector<double> sums(spans.size());
  for_each_span(spans, [&](const ValueSpan& span) {
    sums[&span - spans.data()] = kernels::sum_of_squares(span.in(tensors), span.count);
  });
  return at::scalar_tensor(std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0)), at::kFloat);
}

void move_towards(const Tensors& averages, const Tensors& values, double share) {
  if (!are_dense_floats({&averages, &values})) {
    const at::NoGradGuard no_gradients;
    at::_foreach_lerp_(averages, values, share);
    return;
  }
  for_each_span(spans_of(averages), [&](const ValueSpan& span) {
    kernels::move_towards(span.in(averages), span.in(values), static_cast<float>(share), span.count);
  });
}

void adamw_update(const AdamTensors& tensors, const AdamRates& rates) {
  if (!are_dense_floats({&tensors.weights, &tensors.gradients, &tensors.means, &tensors.square_means})) {
    const at::NoGradGuard no_gradients;
    std::optional<Tensor> divisor;
    if (rates.gradient_divisor) divisor = tensors.updates[0].new_full({}, *rates.gradient_divisor);
    at::_foreach_add_(tensors.updates, 1);
    at::_fused_adamw_(tensors.weights, tensors.gradients, tensors.means, tensors.square_means, {},
                      tensors.updates, rates.rate, rates.betas[0], rates.betas[1], rates.weight_decay,
                      rates.epsilon, /*amsgrad=*/false, /*maximize=*/false, divisor);
    return;
  }
  std::vector<kernels::Adam> adams(tensors.updates.size());
  std::ranges::transform(tensors.updates, adams.begin(), [&](const Tensor& updates) {
    return adam_after(++*updates.data_ptr<float>(), rates);
  });
  for_each_span(spans_of(tensors.weights), [&](const ValueSpan& span) {
    adams[span.tensor].apply(span.in(tensors.weights), span.in(tensors.gradients), span.in(tensors.means),
                             span.in(tensors.square_means), span.count);
  });
}

}  // namespace calotype
