#pragma once

#include "tests/support/model_run.h"

namespace calotype::test {

/// A config that trains on the Sana fixture's teacher for four steps, with four pictures.
class SanaRun : public ModelRun {
 protected:
  SanaRun();

  /// Replaces the config's `model`, `method` and `lora` sections.
  void configure(const std::string& sections) const;
  /// Distils `path`.
  void configure_sprint(const fs::path& path) const;
  /// A copy of the teacher, with a merge patch applied to its transformer's config.
  fs::path copy_teacher(const std::string& name, const char* changes = "{}") const;
  Json description_at(int64_t step) const { return read_json_file(checkpoint_at(run, step).model_file()); }
  /// The names of the tensors that differ, of those in `first`.
  static Words changed_between(const StoredTensors& first, const StoredTensors& second);

  const fs::path reference = source_path("tests/reference/sana");
  const fs::path teacher = reference / "teacher";
  const fs::path student = reference / "model";
  const Words fox = {"--prompt", "a fox", "--width", "96", "--height", "64"};
};

}  // namespace calotype::test
