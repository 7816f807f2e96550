#pragma once

#include "core/data/browse/model_input.h"
#include "core/data/loader.h"
#include "core/train/learner.h"
#include "core/train/preview_plan.h"
#include "core/train/resumption.h"

namespace calotype {

/// A config made concrete: the data, the model and where to go on from. Making one checks everything that can
/// be checked before the first step, and writes nothing but its notes in the cache. Throws InputError.
class Job {
 public:
  /// With a run that has an intact checkpoint, the job goes on from there. Only rank 0 has a run. Collective,
  /// as is load().
  Job(Settings requested, const Families& families, const std::optional<RunFolder>& run,
      const DatasetReading& reading = {}, std::shared_ptr<World> world = std::make_shared<World>());

  /// Loads or initialises the weights, and makes the learner.
  void load();
  World& world() const { return *compute.world; }
  ModelInput input() const;

  Settings settings;  ///< with every `auto` resolved
  Compute compute;
  Sharding sharding;
  CheckpointSearch checkpoints;        ///< on rank 0
  std::vector<SettingChange> changes;  ///< since the checkpoint
  std::vector<Notice> notices;
  std::unique_ptr<Dataset> dataset;
  std::unique_ptr<Model> model;
  std::unique_ptr<Views> views;
  std::unique_ptr<ExampleMaker> examples;
  std::unique_ptr<BatchPlan> plan;
  std::unique_ptr<Learner> learner;
  std::optional<StartingWeights> start;  ///< until it is loaded
  std::string started_from;              ///< its origin(), from then on
  std::optional<PreviewPlan> previews;
  std::vector<std::string> prompts;  ///< all that a frozen text encoder will be asked for
  Progress progress;
  int64_t total_steps = 0;

 private:
  void compare_settings(const Catalog& catalog);
  void prepare(const Families& families, const DatasetReading& reading);
  void freeze_as_asked();
  void check_ranks_agree() const;
  void adopt_sampler_defaults(const ModelDescription& description);
  void describe_model(ModelDescription& description, const Families& families, const Autoencoder& autoencoder,
                      const FetchOptions& fetch);
  void plan_prompts();
  void build_model(const Families& families, const FetchOptions& fetch);
  void restore_progress();
  void plan_length();

  std::optional<Resumption> resumption_;
  std::unique_ptr<TrainingMethod> method_;
};

}  // namespace calotype
