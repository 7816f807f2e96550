#pragma once

#include <string>

#include "core/run/run_folder.h"

// Run folders as a trainer writes them, with made-up figures.
namespace calotype::benchmark {

inline constexpr int64_t kStepsBetweenSpikes = 47'111;

struct RunPlan {
  std::string name;
  int64_t steps = 0;
  int64_t previewEvery = 0;
  int64_t checkpointEvery = 0;
};

/// Makes runs_home() / NAME. Its loss has a spike of one step in every kStepsBetweenSpikes.
void makeRun(const RunPlan& plan);
/// A line of about 530 bytes.
std::string stepLine(int64_t step);

}  // namespace calotype::benchmark
