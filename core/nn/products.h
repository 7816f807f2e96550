#pragma once

#include <optional>
#include <vector>

#include "core/kernels/product.h"
#include "core/nn/module.h"

namespace calotype::fused {

/// Products of fp32 matrices, none of which reads another's result, for the threads to do together.
class Products {
 public:
  /// With `may_pair`, the large ones go by Winograd's pairs.
  explicit Products(bool may_pair) : may_pair_(may_pair) {}

  /// Its left right + bias, which is there after run(). The factors' memory must last until then.
  Tensor add(const Tensor& left, const Tensor& right, const Tensor& bias = {});
  /// The same for left weight^T + bias, where KeptPanels may have the weight ready.
  Tensor add_layer(const Tensor& left, const Tensor& weight, const Tensor& bias);
  /// A second term of the last result.
  void add_term(const Tensor& left, const Tensor& right);
  /// matrix [rows, columns] -> [columns]
  Tensor add_column_sums(const Tensor& matrix);

  void run() const;

  struct Term {
    kernels::Strided left;
    kernels::Strided right;
    kernels::Target target;
    int64_t rows = 0;
    int64_t depth = 0;
    int64_t columns = 0;
    bool is_paired = false;
    std::optional<kernels::Panels> packed;  ///< the right factor, if it already is
  };

 private:
  Term term(const Tensor& left, const Tensor& right, const kernels::Target& target) const;

  bool may_pair_;
  std::vector<Term> first_terms_;
  std::vector<Term> second_terms_;
};

}  // namespace calotype::fused
