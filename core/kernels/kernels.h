#pragma once

#include <cstdint>

// Passes over rows of numbers on a CPU, each doing in one visit what takes LibTorch several. They compute in
// fp32, allocate nothing, and each call does one task on one thread. core/nn/fused.h makes tensor functions
// of them.
namespace calotype::kernels {

/// Widths are multiples of this.
inline constexpr int64_t kLanes = 8;

/// How many pieces of `each` cover `count`.
[[gnu::always_inline]] constexpr int64_t pieces(int64_t count, int64_t each) {
  return (count + each - 1) / each;
}

[[gnu::always_inline]] constexpr int64_t whole_lanes(int64_t count) {
  return pieces(count, kLanes) * kLanes;
}

/// What is left of `count` from `at` on, up to a block.
[[gnu::always_inline]] constexpr int64_t extent(int64_t at, int64_t count, int64_t block) {
  return count - at < block ? count - at : block;
}

/// Consecutive fp32 or bf16 values.
struct Row {
  void* data = nullptr;
  bool is_bf16 = false;

  [[gnu::always_inline]] Row from(int64_t offset) const {
    return {static_cast<char*>(data) + offset * (is_bf16 ? 2 : 4), is_bf16};
  }
};

/// A tensor as [outer, inner, width]. Without data it stands for an operand that was left out.
struct Rows {
  Row first;
  int64_t inner = 1;
  int64_t outer_stride = 0;
  int64_t inner_stride = 0;

  [[gnu::always_inline]] bool exists() const { return first.data != nullptr; }
  [[gnu::always_inline]] Row operator[](int64_t row) const {
    return first.from(inner == 1 ? row * outer_stride
                                 : row / inner * outer_stride + row % inner * inner_stride);
  }
};

struct Task {
  int64_t first = 0;  ///< of its rows
  int64_t end = 0;
  int64_t group = 0;  ///< the row of the operands that its rows share
  int64_t index = 0;  ///< the row of fp32 partial sums that it fills with their gradients
};

/// y = unit(x) (scale + offset) + shift, where unit(x) has a mean square of 1, and a mean of 0 if centred.
struct Norm {
  int64_t width = 0;
  bool is_centred = false;
  float epsilon = 0;
  float offset = 0;

  void forward(const Task& task, Rows x, Rows scale, Rows shift, Rows y) const;
  void backward(const Task& task, Rows x, Rows scale, Rows dy, Rows dx, Rows dscale, Rows dshift) const;
};

/// y = x + gate branch
struct Residual {
  int64_t width = 0;

  void forward(const Task& task, Rows x, Rows gate, Rows branch, Rows y) const;
  void backward(const Task& task, Rows gate, Rows branch, Rows dy, Rows dgate, Rows dbranch) const;
};

/// y = x sigmoid(linear x + cubic x^3), times `factor` if there is one.
struct Activation {
  int64_t width = 0;
  float linear = 1;
  float cubic = 0;

  void forward(const Task& task, Rows x, Rows factor, Rows y) const;
  void backward(const Task& task, Rows x, Rows factor, Rows dy, Rows dx, Rows dfactor) const;
};

/// Turns the channel pairs of row r by the pairs (cos, sin) of token r / heads % tokens.
struct Rotation {
  int64_t width = 0;
  int64_t heads = 0;
  int64_t tokens = 0;
  int64_t abreast = 1;  ///< stretches of that width in each row, which turn alike

  /// A direction of -1 turns back, which is the backward pass.
  void apply(const Task& task, Rows x, Rows turns, float direction, Rows y) const;
};

/// A 3x3 convolution of each channel, padded with zeros, on rows that are the cells of grids.
struct Depthwise {
  int64_t width = 0;
  int64_t grid_rows = 0;
  int64_t grid_columns = 0;

  /// `taps` is [9, width]. Reversed, they give the input's gradient.
  void apply(const Task& task, Rows x, const float* taps, Rows bias, Rows y) const;
  /// Fills a row of 10 widths: the gradients of the taps, and then of the bias.
  void weight_gradients(const Task& task, Rows x, Rows dy, Rows sums) const;
};

/// Of one head of one sequence: [tokens, width] each.
struct HeadRows {
  Rows query;
  Rows key;
  Rows value;
};

struct HeadShape {
  int64_t width = 0;
  int64_t queries = 0;
  int64_t keys = 0;
};

/// Takes a few queries at a time against all keys, so its scratch grows only as the keys do.
struct SoftmaxAttention : HeadShape {
  static constexpr int64_t kQueriesAtOnce = 120;

  bool may_pair = false;  ///< in its products

  int64_t scratch_values() const;
  /// Of one head's weights, if they are worth keeping for the backward pass; else 0.
  int64_t kept_values() const;
  /// For the queries from `first` to `end`. `bias` has whole_lanes(keys) values. It and `kept` may be null.
  void forward(const HeadRows& head, int64_t first, int64_t end, const float* bias, Rows y, float* kept,
               float* scratch) const;
  void backward(const HeadRows& head, const float* bias, Rows dy, const HeadRows& gradients, float* kept,
                float* scratch) const;
};

/// y_i = (q_i . sum_j k_j v_j^T) / (q_i . sum_j k_j + epsilon), with q and k through a ReLU.
struct LinearAttention : HeadShape {
  float epsilon = 0;

  int64_t scratch_values() const;
  void forward(const HeadRows& head, Rows y, float* scratch) const;
  void backward(const HeadRows& head, Rows dy, const HeadRows& gradients, float* scratch) const;
};

/// For each row, the mean squared error and 1 - the cosine. The rows are fp32, and of any width.
struct Mismatch {
  int64_t width = 0;
  float smallest_norm = 0;

  void forward(const Task& task, Rows x, Rows target, float* errors, float* directions) const;
  void backward(const Task& task, Rows x, Rows target, const float* derrors, const float* ddirections,
                Rows dx) const;
};

/// Two normal values from each two shares in [0, 1), which give a radius and an angle.
void box_muller(const double* shares, float* values, int64_t pairs);

/// Adds each row to its row of `sums`, or with a stride of 0 to the only one.
void add_rows(float* sums, int64_t sums_stride, const float* values, int64_t stride, int64_t rows,
              int64_t width);

// The rest work on `count` consecutive fp32 values, which need not be whole lanes.

double sum_of_squares(const float* values, int64_t count);
/// average += share (value - average)
void move_towards(float* averages, const float* values, float share, int64_t count);

/// With g = gradient_scale gradient, the means move towards g and g^2, and then
/// weight = kept weight - rate mean / (root_scale sqrt(square_mean) + epsilon).
struct Adam {
  float gradient_scale = 1;
  float mean_decay = 0;
  float mean_share = 0;  ///< 1 - mean_decay, rounded once
  float square_decay = 0;
  float square_share = 0;
  float kept = 1;
  float rate = 0;
  float root_scale = 1;
  float epsilon = 0;

  void apply(float* weights, const float* gradients, float* means, float* square_means, int64_t count) const;
};

}  // namespace calotype::kernels
