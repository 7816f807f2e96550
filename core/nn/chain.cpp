#include "core/nn/chain.h"

#include <algorithm>

#include "core/nn/chain_plan.h"
#include "core/nn/fusing.h"

namespace calotype::fused {
namespace {

constexpr int64_t kLongestChained = 64;
constexpr int64_t kWidestChained = 256;

class LinearStage : public Stage {
 public:
  LinearStage(int64_t inputs, int64_t outputs, bool is_paired)
      : inputs_(inputs), outputs_(outputs), is_paired_(is_paired) {}

  bool is_costly() const override { return true; }
  bool fetches() const override { return true; }
  int64_t work_values(int64_t rows) const override {
    return kernels::kLeftSpace + kernels::Panels::packed_values(rows, inputs_);
  }
  int64_t prepared_values() const override {
    return std::max(kernels::Panels::packed_values(inputs_, outputs_),
                    kernels::Panels::packed_values(outputs_, inputs_));
  }
  void prepare(const StageViews& values, bool is_backward, float* prepared) const override {
    const kernels::Strided weight = values.operands[0].factor();
    weight_panels(is_backward, prepared).fill(is_backward ? weight : weight.transposed());
  }

  void forward(const Handful& some, const StageViews& values, float* prepared) const override {
    kernels::multiply(values.inputs[0].factor(), some.rows(), weight_panels(false, prepared),
                      {values.output.values, values.output.stride, values.operands[1].values}, some.work);
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* prepared) const override {
    const View dy = gradients.output;
    if (float* dbias = gradients.operands[1].values)
      kernels::add_rows(dbias, 0, dy.values, dy.stride, some.rows(), outputs_);
    const kernels::Target dweight = gradients.operands[0].target();
    const auto x =
        kernels::Panels::laid_out(some.rows(), inputs_, is_paired_, some.work + kernels::kLeftSpace);
    if (dweight.values != nullptr) x.fill(values.inputs[0].factor());
    kernels::multiply(dy.factor(), some.rows(), weight_panels(true, prepared), gradients.inputs[0].target(),
                      some.work);
    // Last, so that what it fetches stays. Its own panels are in the cache already.
    if (dweight.values != nullptr) {
      kernels::multiply(dy.factor().transposed(), outputs_, x, some.is_first ? dweight : dweight.added_to(),
                        some.work, some.ahead);
    }
  }

 private:
  kernels::Panels weight_panels(bool is_backward, float* prepared) const {
    return kernels::Panels::laid_out(is_backward ? outputs_ : inputs_, is_backward ? inputs_ : outputs_,
                                     is_paired_, prepared);
  }

  int64_t inputs_;
  int64_t outputs_;
  bool is_paired_;
};

/// With a scale and a shift for each sequence.
class ModulationStage : public Stage {
 public:
  explicit ModulationStage(const kernels::Norm& kernel) : kernel_(kernel) {}

  void forward(const Handful& some, const StageViews& values, float* /*prepared*/) const override {
    for (int64_t at = 0; at < some.sequences; ++at) {
      kernel_.forward(some.sequence(at), values.inputs[0].rows(), values.operands[0].rows(),
                      values.operands[1].rows(), values.output.rows());
    }
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* /*prepared*/) const override {
    for (int64_t at = 0; at < some.sequences; ++at) {
      kernel_.backward(some.sequence(at), values.inputs[0].rows(), values.operands[0].rows(),
                       gradients.output.rows(), gradients.inputs[0].rows(), gradients.operands[0].rows(),
                       gradients.operands[1].rows());
    }
  }

 private:
  kernels::Norm kernel_;
};

/// With one scale and shift for all heads and tokens.
class HeadNormStage : public Stage {
 public:
  explicit HeadNormStage(const kernels::Norm& kernel) : kernel_(kernel) {}

  int64_t work_values(int64_t /*rows*/) const override { return 2 * kernel_.width; }

  void forward(const Handful& some, const StageViews& values, float* /*prepared*/) const override {
    for (int64_t at = 0; at < values.output.width; at += kernel_.width) {
      kernel_.forward({0, some.rows()}, values.inputs[0].from(0, at).rows(), values.operands[0].rows(),
                      values.operands[1].rows(), values.output.from(0, at).rows());
    }
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* /*prepared*/) const override {
    const std::array sums = {View{some.work}, View{some.work + kernel_.width}};
    for (int64_t at = 0; at < values.output.width; at += kernel_.width) {
      kernel_.backward({0, some.rows()}, values.inputs[0].from(0, at).rows(), values.operands[0].rows(),
                       gradients.output.from(0, at).rows(), gradients.inputs[0].from(0, at).rows(),
                       sums[0].rows(), sums[1].rows());
      for (size_t i = 0; i < sums.size(); ++i) {
        if (float* total = gradients.operands[i].values)
          kernels::add_rows(total, 0, sums[i].values, 0, 1, kernel_.width);
      }
    }
  }

 private:
  kernels::Norm kernel_;
};

class ResidualStage : public Stage {
 public:
  bool reads_again(size_t input) const override { return input == 1; }

  void forward(const Handful& some, const StageViews& values, float* /*prepared*/) const override {
    const kernels::Residual kernel = {values.output.width};
    for (int64_t at = 0; at < some.sequences; ++at)
      kernel.forward(some.sequence(at), values.inputs[0].rows(), values.operands[0].rows(),
                     values.inputs[1].rows(), values.output.rows());
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* /*prepared*/) const override {
    const View dy = gradients.output;
    const kernels::Residual kernel = {dy.width};
    for (int64_t at = 0; at < some.sequences; ++at) {
      kernel.backward(some.sequence(at), values.operands[0].rows(), values.inputs[1].rows(), dy.rows(),
                      gradients.operands[0].rows(), gradients.inputs[1].rows());
    }
    for (int64_t row = 0; row < some.rows(); ++row)
      std::copy_n(dy.from(row).values, dy.width, gradients.inputs[0].from(row).values);
  }
};

class ActivationStage : public Stage {
 public:
  explicit ActivationStage(const kernels::Activation& kernel) : kernel_(kernel) {}
  bool is_costly() const override { return true; }

  void forward(const Handful& some, const StageViews& values, float* /*prepared*/) const override {
    kernel_.forward({0, some.rows()}, values.inputs[0].rows(), {}, values.output.rows());
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* /*prepared*/) const override {
    kernel_.backward({0, some.rows()}, values.inputs[0].rows(), {}, gradients.output.rows(),
                     gradients.inputs[0].rows(), {});
  }

 private:
  kernels::Activation kernel_;
};

class RotationStage : public Stage {
 public:
  explicit RotationStage(int64_t period) : period_(period) {}
  bool reads_again(size_t /*input*/) const override { return false; }

  void forward(const Handful& some, const StageViews& values, float* /*prepared*/) const override {
    turn(some, values.inputs[0], values.operands[0], 1, values.output);
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* /*prepared*/) const override {
    turn(some, gradients.output, values.operands[0], -1, gradients.inputs[0]);
  }

 private:
  void turn(const Handful& some, View x, View turns, float direction, View y) const {
    const kernels::Rotation kernel = {turns.width, 1, period_, y.width / turns.width};
    kernel.apply({0, some.rows()}, x.rows(), turns.from(some.first * some.length % period_).rows(), direction,
                 y.rows());
  }

  int64_t period_;
};

class AttentionStage : public Stage {
 public:
  AttentionStage(int64_t width, int64_t length) : kernel_{{width, length, length}} {}

  bool is_costly() const override { return true; }
  int64_t work_values(int64_t /*rows*/) const override { return kernel_.scratch_values(); }

  void forward(const Handful& some, const StageViews& values, float* /*prepared*/) const override {
    for (int64_t row = 0; row < some.rows(); row += some.length) {
      for (int64_t at = 0; at < values.output.width; at += kernel_.width)
        kernel_.forward(head(values, row, at), 0, some.length, nullptr, values.output.from(row, at).rows(),
                        nullptr, some.work);
    }
  }

  void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                float* /*prepared*/) const override {
    for (int64_t row = 0; row < some.rows(); row += some.length) {
      for (int64_t at = 0; at < values.output.width; at += kernel_.width) {
        kernel_.backward(head(values, row, at), nullptr, gradients.output.from(row, at).rows(),
                         head(gradients, row, at), nullptr, some.work);
      }
    }
  }

 private:
  static kernels::HeadRows head(const StageViews& views, int64_t row, int64_t column) {
    const auto rows = [&](size_t input) { return views.inputs[input].from(row, column).rows(); };
    return {rows(0), rows(1), rows(2)};
  }

  kernels::SoftmaxAttention kernel_;
};

}  // namespace

bool Chain::repays(const Tensor& tokens, int64_t length) {
  return has_faster_products() && tokens.is_cpu() && tokens.scalar_type() == at::kFloat &&
         length <= kLongestChained && tokens.size(1) <= kWidestChained;
}

Chain::Chain(const Tensor& tokens, const Tensor& vectors, bool may_pair)
    : plan_(std::make_shared<ChainPlan>(tokens.size(0) / vectors.size(0))),
      tensors_{tokens.contiguous(), vectors.contiguous()},
      may_pair_(may_pair) {
  TORCH_CHECK(tokens.dim() == 2 && vectors.dim() == 2 && tokens.size(0) % vectors.size(0) == 0);
}

Chain::Link Chain::tokens() const {
  return {0, 0, tensors_[0].size(1)};
}

Chain::Link Chain::linear(Link x, const Tensor& weight, const Tensor& bias) {
  const int64_t outputs = weight.size(0);
  TORCH_CHECK(weight.dim() == 2 && weight.size(1) == x.width &&
              (!bias.defined() || bias.sizes() == at::IntArrayRef{outputs}));
  const bool is_paired = may_pair_ && kernels::repays_pairs(tensors_[0].size(0), x.width, outputs);
  std::vector operands = {shared(weight)};
  if (bias.defined()) operands.push_back(shared(bias));
  return add(std::make_unique<LinearStage>(x.width, outputs, is_paired), {x}, operands, outputs);
}

Chain::Link Chain::modulated_norm(Link x, const NormOptions& options) {
  const Link shift = next_vector(x.width);
  const Link scale = next_vector(x.width);
  return add(std::make_unique<ModulationStage>(norm_kernel(x.width, options)), {x}, {scale, shift}, x.width);
}

Chain::Link Chain::head_norm(Link x, const Tensor& scale, const Tensor& shift, const NormOptions& options) {
  TORCH_CHECK(scale.dim() == 1 && shift.sizes() == scale.sizes() && x.width % scale.size(0) == 0);
  return add(std::make_unique<HeadNormStage>(norm_kernel(scale.size(0), options)), {x},
             {shared(scale), shared(shift)}, x.width);
}

Chain::Link Chain::residual(Link x, Link branch) {
  TORCH_CHECK(branch.width == x.width);
  return add(std::make_unique<ResidualStage>(), {x, branch}, {next_vector(x.width)}, x.width);
}

Chain::Link Chain::tanh_gelu(Link x) {
  return add(std::make_unique<ActivationStage>(activation_kernel(x.width, Curve::TanhGelu)), {x}, {},
             x.width);
}

Chain::Link Chain::rotate(Link x, const Tensor& turns) {
  TORCH_CHECK(turns.dim() == 2 && (turns.size(0) == tensors_[0].size(0) || turns.size(0) == plan_->length) &&
              x.width % turns.size(1) == 0 && !turns.requires_grad());
  return add(std::make_unique<RotationStage>(turns.size(0)), {x}, {shared(turns)}, x.width);
}

Chain::Link Chain::attention(Link query, Link key, Link value, int64_t heads) {
  TORCH_CHECK(key.width == query.width && value.width == query.width && query.width % heads == 0);
  can_run_ = can_run_ && query.width / heads % kernels::kLanes == 0;
  return add(std::make_unique<AttentionStage>(query.width / heads, plan_->length), {query, key, value}, {},
             query.width);
}

std::optional<Tensor> Chain::result() const {
  TORCH_CHECK(vector_columns_taken_ == tensors_[1].size(1), "a chain must take all its vectors, and no more");
  const auto is_taken = [](const Tensor& tensor) {
    return can_read({tensor}) && tensor.scalar_type() == at::kFloat;
  };
  if (!can_run_ || !std::ranges::all_of(tensors_, is_taken)) return std::nullopt;
  return run_chain(plan_, tensors_);
}

Chain::Link Chain::next_vector(int64_t width) {
  return {1, std::exchange(vector_columns_taken_, vector_columns_taken_ + width), width};
}

Chain::Link Chain::shared(const Tensor& operand) {
  tensors_.push_back(operand.contiguous());
  return {std::ssize(tensors_) - 1, 0, operand.size(-1)};
}

Chain::Link Chain::add(std::unique_ptr<const Stage> stage, const std::vector<Link>& inputs,
                       const std::vector<Link>& operands, int64_t width) {
  plan_->steps.push_back({std::move(stage), inputs, operands, width});
  can_run_ = can_run_ && width % kernels::kLanes == 0;
  return {std::ssize(plan_->steps), 0, width};
}

}  // namespace calotype::fused
