#pragma once

#include "core/train/job.h"
#include "core/train/previews.h"
#include "core/train/validation.h"

namespace calotype {

/// The work that all ranks do together. Rank 0 calls these functions as if it were alone, and each tells the
/// others, who sit in follow(), to join in. So every decision is taken once, and the ranks cannot part ways.
class Crew {
 public:
  struct Step {
    StepData data;
    StepResult result;
    double rate = 0;
    double seconds = 0;
    uint64_t memory_bytes = 0;
  };

  /// The job must be loaded.
  explicit Crew(Job& job);

  /// For all ranks but the first, until the job's verdict ends their process.
  [[noreturn]] void follow();

  /// Fills the cache of latents, and starts to load batches.
  void prepare_data(const ReportProgress& progress);
  /// Advances the job's progress.
  Step train_step();
  Validation validate();
  /// See Learner::is_sound.
  bool is_sound();
  /// The job's previews. If the model is split, an exception leaves the ranks out of step.
  SampleSheet draw(bool is_averaged, const SheetOptions& options, ImageEncoder encode);
  /// Gives the job's settings these preview_subjects, and returns what to tell of them. Throws InputError if
  /// any rank cannot draw them, and then nothing has changed.
  std::vector<Notice> replan_previews(const Json& subjects);
  /// Fills a checkpoint's folder. It may be tried again after an exception.
  void save(const CheckpointFolder& checkpoint);

  /// Each rank's host, process and device.
  Json processes();
  /// Each rank's speed, memory and use of its GPU, since the last call.
  Json figures();

 private:
  struct Tally {
    int64_t steps = 0;
    int64_t examples = 0;
    double seconds = 0;
    double seconds_waited = 0;
    uint64_t memory_bytes = 0;
  };

  /// On rank 0, gives the order. While the result lives, the deadline holds for that rank too.
  std::optional<World::Spell> together(const Json& order);
  void obey(const Json& order);
  void start_loading();
  /// Does `work`, and throws InputError on every rank if it threw on any.
  void all_or_none(const std::function<void()>& work);
  Tensor collect(size_t file, const std::string& tensor);
  Json about_rank(Json facts) const;

  Job& job_;
  World& world_;
  OptimizerConfig optimizer_;
  ValidationSet held_out_;
  std::vector<StateFile> files_;  ///< their tensors are the live ones
  std::optional<Loader> loader_;
  Tally tally_;
};

}  // namespace calotype
