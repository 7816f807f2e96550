#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/family_spec.h"
#include "core/run/checkpoint_index.h"

namespace calotype {

/// What a report of `calotype eval` comes to.
struct CheckpointScore {
  std::string id;
  /// Equal for scores that compare: those with the same data, counts, features and sampler.
  std::string basis;
  double frechet_distance = 0;
  double kernel_distance = 0;
  double close_share = 0;
  int64_t count = 0;
  int64_t sampler_steps = 0;
  std::string weights;
  double time = 0;
  std::string report;  ///< its file; empty if that is on a host
};

/// All that a list says of one checkpoint.
struct CheckpointRecord {
  int64_t step = 0;
  std::string id;  ///< the manifest's checksum, which tells two checkpoints of one step apart
  double time = 0;
  uint64_t bytes = 0;
  std::vector<std::string> roles;
  std::string family;
  bool is_lora = false;
  std::vector<std::string> needs;  ///< the checkpoints that hold its base, teacher or encoders
  bool is_pinned = false;
  std::string note;
  std::vector<CheckpointScore> scores;  ///< the one that stands for it first, then the newest
  std::string problem;                  ///< why its description cannot be read

  // A host does not send the rest.
  fs::path path;  ///< where it is here, or would be once fetched
  bool is_here = true;
  bool is_on_host = false;
  std::optional<double> validation_loss;
  std::optional<int64_t> preview_step;  ///< its own, or the nearest earlier that has one
  bool has_best_validation = false;     ///< of its run
  bool has_best_score = false;          ///< likewise
  bool has_usual_score = false;         ///< whether its first score is of the run's commonest basis

  bool has_averages() const;
  /// What `calotype export --format` takes for it.
  std::vector<std::string> export_formats(const Catalog& catalog) const;
};

/// Reads the small files of a checkpoint and those beside it. No checksum is verified.
CheckpointRecord read_record(const RunFolder& run, int64_t step);
std::vector<CheckpointScore> read_scores(const CheckpointFolder& checkpoint);

/// The part that a host sends. Reading throws Json::exception.
Json stored_facts(const CheckpointRecord& record);
CheckpointRecord record_from_facts(const Json& facts);

}  // namespace calotype
