#pragma once

#include <string>
#include <vector>

#include "core/run/status.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"

namespace calotype::test {

/// A config that trains a very small NiT on 100 Fashion-MNIST pictures for 12 steps, and a folder to run it
/// in.
struct SmallRun {
  SmallRun();
  /// Ends a detached trainer that a failed test left.
  ~SmallRun();

  /// `calotype train` on the config and the folder, with each of `settings` after --set.
  std::vector<std::string> train_command(const std::vector<std::string>& settings = {}) const;
  Outcome train(const std::vector<std::string>& settings = {}) const;
  /// `calotype COMMAND RUN ...`
  Outcome control(const std::string& command, std::vector<std::string> flags = {}) const;

  /// Lost and at step 0 while the folder does not exist.
  RunStatus status() const;
  bool reaches_step(int64_t step) const;
  bool reaches_state(RunState state) const;
  std::vector<Json> events(const std::string& type) const;
  std::vector<int64_t> steps_of(const std::string& type) const;
  /// A checksum of the bytes of all the weights files of a checkpoint.
  std::string weights_at(int64_t step) const;

  Workspace workspace;
  fs::path config;
  RunFolder run;
};

}  // namespace calotype::test
