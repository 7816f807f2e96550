#pragma once

#include "tests/support/model_run.h"

namespace calotype::test {

/// A config that trains all of Wan's two-expert fixture, on ten MP4 clips of five frames and a still.
class WanRun : public ModelRun {
 protected:
  WanRun();

  /// Replaces the config's `model` section.
  void configure(const std::string& model) const;
  /// The flags of one of the fixture's samples.
  Words flags_of(const std::string& sample) const;
  /// The largest difference between the frames in the folders of two first frames.
  static int levels_between_clips(const fs::path& first, const fs::path& second);

  const fs::path reference = source_path("tests/reference/wan");
  /// Few steps, over both experts.
  const Words fox = {"--prompt", "a fox", "--width", "32", "--height", "32", "--frames", "5", "--steps", "3"};
};

}  // namespace calotype::test
