#pragma once

#include "core/train/job.h"

namespace calotype {

/// Roughly what a run will take, in bytes, besides the program itself. Memory is each rank's.
struct Estimates {
  int64_t ranks = 1;         ///< that the settings ask of one machine
  uint64_t model = 0;        ///< all weights, and gradients, optimiser moments and averages
  uint64_t activations = 0;  ///< of the largest batch
  uint64_t index = 0;        ///< what is kept of the dataset
  uint64_t parked = 0;       ///< in the computer's memory, of parts that take turns on a GPU
  uint64_t checkpoint = 0;
  uint64_t checkpoints = 0;  ///< the most on disk at once
  uint64_t cache = 0;        ///< latents and text states that are still to be encoded

  uint64_t memory() const { return model + activations + index; }
  uint64_t disk() const { return checkpoints + cache; }
};

/// For a job that is not loaded yet.
Estimates estimate_needs(const Job& job);

struct Proposal {
  std::vector<std::string> settings;  ///< "key=value", the least harmful first; none if the job fits as it is
  uint64_t memory = 0;                ///< with them
  bool fits = false;
};

/// The rest goes to the program, its libraries and the gaps between tensors.
uint64_t usable_bytes(uint64_t device_bytes);

/// What would make the job fit in so many bytes.
Proposal propose_settings(const Job& job, uint64_t device_bytes);

}  // namespace calotype
