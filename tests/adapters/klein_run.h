#pragma once

#include "tests/support/model_run.h"

namespace calotype::test {

/// A config that trains a LoRA on the FLUX.2 fixture for four steps, on three pictures of two shapes.
class KleinRun : public ModelRun {
 protected:
  KleinRun();

  /// Replaces the config's `model` and `lora` sections.
  void configure(const std::string& sections) const;
  /// A new tiny model in place of the LoRA.
  void configure_tiny() const;

  /// A copy of the fixture model, which says that it is distilled or not.
  fs::path copy_model(const std::string& name, bool is_distilled = true) const;
  /// Changes the weights of such a copy.
  static void alter_weights(const fs::path& copy);

  /// The flags of one of the fixture's pictures.
  Words flags_of(const std::string& picture) const;
  fs::path fixture_picture(const std::string& picture) const {
    return reference / "images" / (picture + ".png");
  }

  const fs::path reference = source_path("tests/reference/flux2");
  const fs::path model = reference / "model";
  const fs::path fixture_lora = reference / "lora/diffusers/pytorch_lora_weights.safetensors";
  const Words fox = {"--prompt", "a fox", "--width", "64", "--height", "64"};
};

}  // namespace calotype::test
