#pragma once

#include "core/run/reporter.h"
#include "core/train/model_source.h"
#include "core/train/sharding.h"

namespace calotype {

struct Notice {
  Level level;
  std::string text;
};

/// Where a job's weights come from, other than its own checkpoints. Failures are InputErrors that name their
/// key.
class StartingWeights {
 public:
  /// Opens `model.path`, or for a run that is `resumed`, only the base of its frozen parts.
  StartingWeights(const Settings& settings, const Families& families, const ModelDescription* resumed,
                  const FetchOptions& fetch, std::vector<Notice>& notices);

  /// Of the model that a new run starts from, with the run's own LoRA; empty if it starts from nothing.
  ModelDescription description() const;
  /// What `model.path` came to: a run's checkpoint, or a hub name at its commit. Empty if it was not opened.
  const std::string& origin() const { return origin_; }
  /// How a base would be kept under these settings.
  WeightStorage storage_of(const Part& part, const MemoryConfig& memory) const;
  /// Checks that the base and `lora.start` fit the model, without loading the first, and tells the model of
  /// its base.
  void check(Model& model, const Families& families, const FetchOptions& fetch);
  /// Gives every part but a method's frozen ones its pieces. Those of a resumed run are zeros, to be
  /// overwritten.
  void load(Model& model, const Sharding& sharding) const;

 private:
  void open_path(const Families& families, const FetchOptions& fetch);
  void replace_weights_of(ModelSource& source, const Families& families, const FetchOptions& fetch);
  /// If it is a checkpoint, which retention may remove.
  void warn_of_need(const fs::path& checkpoint);
  void read_lora_start(const Model& model);
  void load_follower(const Part& part, const Part& followed, const Placement& placement) const;
  const StoredTensors& stored_base(const Part& part) const;
  void load_trained(const Model& model, const Part& part, const Placement& placement) const;

  const Settings& settings_;
  std::vector<Notice>& notices_;
  bool is_resumed_;
  bool has_warned_of_need_ = false;
  std::string origin_;
  std::optional<ModelSource> start_;  ///< of the trained parts
  std::optional<ModelSource> base_;
  PartWeights encoders_;  ///< pretrained ones, if any is to be trained
  std::optional<std::vector<std::string>> replaced_roles_;
};

}  // namespace calotype
