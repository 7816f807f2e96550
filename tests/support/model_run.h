#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/formats/safetensors.h"
#include "core/run/checkpoint_index.h"
#include "tests/media/pictures.h"
#include "tests/support/small_run.h"

namespace calotype::test {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

testing::AssertionResult succeeds(const Outcome& outcome);
/// Status 2, with every one of `phrases` in the message.
testing::AssertionResult is_refused(const Outcome& outcome, const Words& phrases);

/// A run of four steps with a checkpoint after two, of whatever model its config names. The hub is off.
class ModelRun : public testing::Test, protected SmallRun {
 protected:
  /// Losses and gradient norms, by step and name.
  using Curve = std::map<std::string, double>;

  ModelRun();

  /// Later commands use this run folder.
  void use_run(const std::string& name) { run = RunFolder(workspace / name); }

  Outcome check(const Words& settings, const Words& flags = {}) const;
  /// Runs `sample` into a new folder, and returns its first picture's file.
  fs::path draw(const std::string& source, const Words& flags);
  /// Runs `export` on the run, and returns what it wrote.
  fs::path exported(const std::string& format, const std::string& name) const;

  StoredTensors tensors_at(int64_t step, const std::string& role) const;
  Curve curve() const;
  void expect_curve(const Curve& expected) const;
  /// Takes a finished run back to step 2, and trains it again to the same bytes.
  void expect_exact_resume(const Words& settings) const;

 private:
  int drawn_ = 0;
};

}  // namespace calotype::test
