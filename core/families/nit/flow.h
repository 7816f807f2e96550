#pragma once

#include <functional>

#include "core/families/nit/network.h"
#include "core/families/nit/spec.h"
#include "core/train/method.h"

namespace calotype::nit {

/// Representation alignment (REPA): the projector's output is pulled towards a frozen teacher's features.
struct Alignment {
  /// The features of the batch's clean pictures, one for each token: [N, z_dim]. Empty for no alignment.
  std::function<Tensor(const Batch&)> teacher;
  double weight = 1;
};

/// Flow matching on a pack: L = L_mse + direction_weight L_direction + weight L_alignment.
class FlowMethod : public TrainingMethod {
 public:
  /// One batch's tensors. N tokens of B pictures.
  struct Terms {
    Tensor labels;     ///< [B], after dropout
    Tensor times;      ///< [B]
    Tensor noisy;      ///< [N, C, p, p]
    Tensor velocity;   ///< [N, C, p, p], predicted
    Tensor projected;  ///< [N, z_dim], with a teacher
    Tensor squared_error;
    Tensor direction;
    Tensor alignment;       ///< with a teacher
    Tensor example_losses;  ///< [B], of the first two terms
  };

  FlowMethod(const Network& network, FlowOptions options, Alignment alignment = {});

  /// Every token counts the same, so a picture weighs in proportion to its size.
  int64_t weight_of(const Batch& batch) const override;
  int64_t pixels_per_token() const override;
  void accumulate(const Batch& batch, StepContext& context) override;
  Terms terms(const Batch& batch, StepContext& context) const;

 private:
  const Network& network_;
  FlowOptions options_;
  Alignment alignment_;
};

}  // namespace calotype::nit
