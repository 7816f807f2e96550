#pragma once

#include "core/families/wan/flow_table.h"
#include "core/families/wan/model.h"

namespace calotype::wan {

/// Regresses the velocity, noise minus data, on noised clips. A step trains one expert, and each clip gets
/// one of that expert's noise levels.
class FlowMethod : public TrainingMethod {
 public:
  /// What the four stages hand on. Latents are [B, C, f, h, w].
  struct Work {
    const Batch& batch;
    StepContext& context;
    Tensor clean;
    Conditioning conditioning;
    Tensor noise;
    Tensor indices;  ///< [B], into the table, on the host
    Tensor noised;
    Tensor velocity;
  };

  /// An expert with its entries of the table.
  struct Turn {
    Expert expert;
    Tensor indices;
  };

  /// Throws InputError.
  FlowMethod(const WanModel& model, const Settings& settings);

  bool trains(const std::string& role, int64_t step) const override;
  bool can_share_pass(const Example& first, const Example& second) const override;
  bool wants_openings() const override { return model_.network().task == kImageToVideo; }
  int64_t weight_of(const Batch& batch) const override { return std::ssize(batch.examples); }
  void accumulate(const Batch& batch, StepContext& context) override;

  /// Those of the experts that are trained.
  std::vector<Turn> turns() const;

 protected:
  virtual void encode_conditions(Work& work) const;
  virtual void add_noise(Work& work, const Turn& turn) const;
  virtual void predict(Work& work, const Turn& turn) const;
  /// `share` is this turn's part of the batch's loss.
  virtual Tensor loss(const Work& work, const Turn& turn, double share) const;

 private:
  /// Each expert gets the share of steps that it has of the table.
  Turn turn_at(int64_t step) const;
  Tensor entries(const Tensor& column, const Work& work) const;

  const WanModel& model_;
  MethodOptions options_;
  int64_t seed_;
  FlowTable table_;
  std::vector<Turn> all_turns_;
};

}  // namespace calotype::wan
