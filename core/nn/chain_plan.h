#pragma once

#include <array>

#include "core/kernels/product.h"
#include "core/nn/chain.h"

// What a chain's stages (chain.cpp) and the code that runs them (chain_plan.cpp) know of each other.
namespace calotype::fused {

/// Rows of fp32 values. Without any, it stands for a gradient that is not wanted.
struct View {
  float* values = nullptr;
  int64_t stride = 0;
  int64_t width = 0;

  View from(int64_t row, int64_t column = 0) const {
    return {values != nullptr ? values + row * stride + column : nullptr, stride, width - column};
  }
  kernels::Rows rows() const { return {.first = {values}, .outer_stride = stride}; }
  kernels::Strided factor() const { return {values, stride}; }
  kernels::Target target() const { return {values, stride}; }
};

/// A stage's values, or their gradients.
struct StageViews {
  std::array<View, 3> inputs;
  /// As matrices. A sequence's own gradient is written. One that all share is added to, except that the first
  /// handful writes a weight matrix's.
  std::array<View, 2> operands;
  View output;
};

/// The sequences that a thread has in hand.
struct Handful {
  int64_t first = 0;
  int64_t sequences = 0;
  int64_t length = 0;
  float* work = nullptr;  ///< for a stage, while it runs
  bool is_first = false;  ///< to add to these sums, in a backward pass
  kernels::Ahead ahead;   ///< for a stage that fetches

  int64_t rows() const { return sequences * length; }
  /// `index` is among these.
  kernels::Task sequence(int64_t index) const {
    return {index * length, (index + 1) * length, first + index, first + index};
  }
};

class Stage {
 public:
  virtual ~Stage() = default;

  /// Whether its output is kept for the backward pass, rather than worked out again.
  virtual bool is_costly() const { return false; }
  /// Whether its backward pass reads that input's values.
  virtual bool reads_again(size_t /*input*/) const { return true; }
  /// Whether its backward pass has the time to bring what later ones read into the cache.
  virtual bool fetches() const { return false; }
  virtual int64_t work_values(int64_t /*rows*/) const { return 0; }
  /// The threads share that many values for the whole of a pass, which only prepare() writes.
  virtual int64_t prepared_values() const { return 0; }
  virtual void prepare(const StageViews& /*values*/, bool /*is_backward*/, float* /*prepared*/) const {}

  virtual void forward(const Handful& some, const StageViews& values, float* prepared) const = 0;
  virtual void backward(const Handful& some, const StageViews& values, const StageViews& gradients,
                        float* prepared) const = 0;
};

struct ChainPlan {
  struct Step {
    std::unique_ptr<const Stage> stage;
    std::vector<Chain::Link> inputs;  ///< where source 0 is the tokens, and source i the output of step i - 1
    std::vector<Chain::Link> operands;  ///< where the sources are the tensors
    int64_t width = 0;
  };

  int64_t length = 0;
  std::vector<Step> steps;
};

/// `tensors` are dense: the tokens, the sequences' vectors, and then the operands that all sequences share.
Tensor run_chain(const std::shared_ptr<const ChainPlan>& plan, const Tensors& tensors);

}  // namespace calotype::fused
