#pragma once

#include "core/base/text.h"
#include "core/run/checkpoint_marks.h"

namespace calotype::test {

/// A checkpoint without weights, for tests of lists.
inline CheckpointFolder write_empty_checkpoint(const RunFolder& run, int64_t step) {
  CheckpointFolder checkpoint = checkpoint_at(run, step);
  create_folders(checkpoint.path());
  write_file(checkpoint.model_file(), R"({"family": "nit"})");
  write_file(checkpoint.weights_file("predictor"), cat("of step ", step));
  checkpoint.write_manifest(step);
  return checkpoint;
}

/// What `calotype eval --count COUNT` would leave.
inline void write_report(const CheckpointFolder& checkpoint, int64_t count, double distance) {
  create_folders(evaluations_of(checkpoint));
  write_file(evaluations_of(checkpoint) / cat(count, ".json"),
             to_json_text({{"count", count},
                           {"frechet_distance", distance},
                           {"kernel_distance", distance / 10},
                           {"copying", {{"close_share", 0.05}}},
                           {"sampler", {{"steps", 4}}},
                           {"weights", "auto"}}));
}

}  // namespace calotype::test
