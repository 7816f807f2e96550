#include <algorithm>

#include "core/nn/fused.h"
#include "core/nn/fusing.h"
#include "core/nn/threads.h"

namespace calotype::fused {
namespace {

constexpr int64_t kQueriesInAPart = kernels::SoftmaxAttention::kQueriesAtOnce;

/// The rows of each head of a tensor [B, H, L, d].
class Heads {
 public:
  explicit Heads(const Tensor& tensor)
      : tensor_(tensor.stride(3) == 1 ? tensor : tensor.contiguous()), start_(start_of(tensor_)) {}

  kernels::Rows operator[](int64_t index) const {
    const at::IntArrayRef strides = tensor_.strides();
    const int64_t heads = tensor_.size(1);
    return {.first = start_.from(index / heads * strides[0] + index % heads * strides[1]),
            .outer_stride = strides[2]};
  }

 private:
  Tensor tensor_;
  kernels::Row start_;
};

/// Of queries, keys and values.
class HeadTriples {
 public:
  explicit HeadTriples(const Tensors& tensors) : query_(tensors[0]), key_(tensors[1]), value_(tensors[2]) {}
  kernels::HeadRows operator[](int64_t index) const { return {query_[index], key_[index], value_[index]}; }

 private:
  Heads query_;
  Heads key_;
  Heads value_;
};

Tensor new_heads_like(const Tensor& x) {
  return at::empty_strided(
      x.sizes(), {x.size(2) * x.size(1) * x.size(3), x.size(3), x.size(1) * x.size(3), 1}, x.options());
}

kernels::HeadShape shape_of(const Tensors& inputs) {
  return {inputs[0].size(3), inputs[0].size(2), inputs[1].size(2)};
}

/// `work(head, first_part, end_part, scratch)`
template <class Kernel, class Work>
void for_each_head(const Kernel& kernel, const Tensor& query, int64_t parts, Work work) {
  const int64_t heads = query.size(0) * query.size(1);
  const int64_t values = kernel.scratch_values();
  const int64_t threads = std::min(heads * parts, threads_for(heads * values));
  SharedTasks tasks(threads, heads, parts);
  on_threads(threads, [&](int64_t thread) {
    const ThreadScratch scratch(values);
    tasks.work_through(
        thread, [&](int64_t head, int64_t first, int64_t end) { work(head, first, end, scratch.values()); });
  });
}

template <class Kernel, class Work>
void for_each_head(const Kernel& kernel, const Tensor& query, Work work) {
  for_each_head(kernel, query, 1, [&](int64_t head, int64_t /*first*/, int64_t /*end*/, float* scratch) {
    work(head, scratch);
  });
}

bool are_alike(const Tensor& query, const Tensor& key, const Tensor& value) {
  return can_read({query, key, value}) && query.dim() == 4 && key.sizes() == value.sizes() &&
         query.sizes().slice(0, 2) == key.sizes().slice(0, 2) && query.size(3) == key.size(3);
}

struct FusedSoftmaxAttention : torch::autograd::Function<FusedSoftmaxAttention> {
  /// In pairs, the size of a masked key's values would set the rounding of the others'.
  static kernels::SoftmaxAttention kernel_for(const Tensors& inputs) {
    return {shape_of(inputs), has_idle_adders() && !inputs[3].defined()};
  }

  /// The fourth of `inputs` is the bias: [B, whole lanes of keys], or undefined.
  static const float* bias_for(const Tensors& inputs, int64_t index) {
    if (!inputs[3].defined()) return nullptr;
    return inputs[3].const_data_ptr<float>() + index / inputs[0].size(1) * inputs[3].size(1);
  }

  /// `weights` has a row for each head, or is undefined.
  static float* kept_for(const Tensor& weights, int64_t index) {
    return weights.defined() ? weights.data_ptr<float>() + index * weights.size(1) : nullptr;
  }

  static Tensor forward(AutogradContext* context, const Tensor& query, const Tensor& key, const Tensor& value,
                        const std::optional<Tensor>& bias, bool will_go_back) {
    Tensors inputs = {query, key, value, bias.value_or(Tensor())};
    const kernels::SoftmaxAttention kernel = kernel_for(inputs);
    Tensor y = new_heads_like(query);
    const HeadTriples in(inputs);
    const Heads out(y);
    const Tensor weights = will_go_back && kernel.kept_values() > 0
                               ? at::empty({query.size(0) * query.size(1), kernel.kept_values()}, at::kFloat)
                               : Tensor();
    const int64_t parts = kernels::pieces(kernel.queries, kQueriesInAPart);
    for_each_head(kernel, query, parts, [&](int64_t head, int64_t first, int64_t end, float* scratch) {
      kernel.forward(in[head], first * kQueriesInAPart, std::min(end * kQueriesInAPart, kernel.queries),
                     bias_for(inputs, head), out[head], kept_for(weights, head), scratch);
    });
    inputs.push_back(weights);
    context->save_for_backward(inputs);
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    const Tensors inputs = context->get_saved_variables();
    const kernels::SoftmaxAttention kernel = kernel_for(inputs);
    Tensors gradients = {
        new_heads_like(inputs[0]), new_heads_like(inputs[1]), new_heads_like(inputs[2]), {}, {}};
    const HeadTriples in(inputs);
    const HeadTriples below(gradients);
    const Heads above(dy[0]);
    for_each_head(kernel, inputs[0], [&](int64_t index, float* scratch) {
      kernel.backward(in[index], bias_for(inputs, index), above[index], below[index],
                      kept_for(inputs[4], index), scratch);
    });
    return gradients;
  }
};

struct FusedLinearAttention : torch::autograd::Function<FusedLinearAttention> {
  static Tensor forward(AutogradContext* context, const Tensor& query, const Tensor& key, const Tensor& value,
                        double epsilon) {
    const Tensors inputs = {query, key, value};
    const kernels::LinearAttention kernel = {shape_of(inputs), static_cast<float>(epsilon)};
    Tensor y = new_heads_like(query);
    const HeadTriples in(inputs);
    const Heads out(y);
    for_each_head(kernel, query,
                  [&](int64_t index, float* scratch) { kernel.forward(in[index], out[index], scratch); });
    context->save_for_backward(inputs);
    context->saved_data["epsilon"] = epsilon;
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    const Tensors inputs = context->get_saved_variables();
    const kernels::LinearAttention kernel = {shape_of(inputs),
                                             static_cast<float>(context->saved_data["epsilon"].toDouble())};
    Tensors gradients = {new_heads_like(inputs[0]), new_heads_like(inputs[1]), new_heads_like(inputs[2]), {}};
    const HeadTriples in(inputs);
    const HeadTriples below(gradients);
    const Heads above(dy[0]);
    for_each_head(kernel, inputs[0], [&](int64_t index, float* scratch) {
      kernel.backward(in[index], above[index], below[index], scratch);
    });
    return gradients;
  }
};

}  // namespace

std::optional<Tensor> softmax_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                        const Tensor& bias) {
  if (!are_alike(query, key, value)) return std::nullopt;
  std::optional<Tensor> offsets;
  if (bias.defined()) {
    const int64_t keys = key.size(2);
    if (bias.requires_grad() || bias.sizes() != at::IntArrayRef{query.size(0), 1, 1, keys})
      return std::nullopt;
    offsets = at::constant_pad_nd(bias.flatten(1).to(at::kFloat), {0, kernels::whole_lanes(keys) - keys})
                  .contiguous();
  }
  return FusedSoftmaxAttention::apply(query, key, value, offsets, compute_requires_grad(query, key, value));
}

std::optional<Tensor> linear_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                       double epsilon) {
  if (!are_alike(query, key, value)) return std::nullopt;
  return FusedLinearAttention::apply(query, key, value, epsilon);
}

}  // namespace calotype::fused
