#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "tests/support/small_run.h"

namespace calotype::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

inline const std::string kEndless = "train.steps=1000000";
/// Only the worker, which knows the model, can tell what is wrong with this.
inline const std::string kUnfitPart = "parallel.parts=nobody=zero3";

/// A small run with what tests of several processes need.
struct Job : SmallRun {
  /// `calotype train` with `flags`, and with each of `settings` after --set.
  Words command(const Words& flags, const Words& settings = {}) const;
  Outcome launch(const Words& flags, const Words& settings = {}) const;
  /// Waits for the job's start of that number, from 1, and a checkpoint after it. Returns its ranks'
  /// processes.
  std::vector<pid_t> ranks_of_start(size_t start) const;
  /// `calotype status --json`, which unlike status() never reuses an answer of Slurm's.
  Json told() const { return control("status", {"--json"}).json(); }
  bool is_told(const std::string& state, const std::string& part_of_reason = "") const;
  std::string log() const { return read_file(run.log_file()); }
};

bool has_ended(pid_t process);
bool have_ended(const std::vector<pid_t>& processes);
pid_t parent_of(pid_t process);

}  // namespace calotype::test
