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

/// A config that trains a LoRA on the FLUX.2 fixture for four steps, on three pictures of two shapes. The hub
/// is off.
class KleinRun : public testing::Test, protected SmallRun {
 protected:
  /// Losses and gradient norms, by step and name.
  using Curve = std::map<std::string, double>;

  KleinRun();

  /// Replaces the config's `model` and `lora` sections.
  void configure(const std::string& sections) const;
  /// A new tiny model in place of the LoRA.
  void configure_tiny() const;
  /// Later commands use this run folder.
  void use_run(const std::string& name) { run = RunFolder(workspace / name); }

  /// A copy of the fixture model, which says that it is distilled or not.
  fs::path copy_model(const std::string& name, bool is_distilled = true) const;
  /// Changes the weights of such a copy.
  static void alter_weights(const fs::path& copy);

  Outcome check(const Words& settings, const Words& flags = {}) const;
  /// Runs `sample`, and returns the picture's file.
  fs::path draw(const std::string& source, const Words& flags);
  /// Runs `export` on the run, and returns what it wrote.
  fs::path exported(const std::string& format, const std::string& name) const;
  /// The flags of one of the fixture's pictures.
  Words flags_of(const std::string& picture) const;
  fs::path fixture_picture(const std::string& picture) const {
    return reference / "images" / (picture + ".png");
  }

  StoredTensors tensors_at(int64_t step, const std::string& role) const;
  Curve curve() const;
  void expect_curve(const Curve& expected) const;
  /// Takes a finished run back to step 2, and trains it again to the same bytes.
  void expect_exact_resume(const Words& settings) const;

  const fs::path reference = source_path("tests/reference/flux2");
  const fs::path model = reference / "model";
  const fs::path fixture_lora = reference / "lora/diffusers/pytorch_lora_weights.safetensors";
  const Words fox = {"--prompt", "a fox", "--width", "64", "--height", "64"};

 private:
  int drawn_ = 0;
};

}  // namespace calotype::test
