#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/config/settings.h"

namespace calotype {

/// In an exported folder: what its published layout has no place for.
inline constexpr const char* kOwnSettingsFile = "calotype.json";
/// The export format that holds chosen parts in one file, as `<part>.<key>`.
inline constexpr const char* kContainerFormat = "container";
inline const std::vector<std::string> kLoraFormats = {"diffusers", "peft", "kohya", "comfyui"};

/// What programs without LibTorch need to know of a model family.
struct FamilySpec {
  std::string name;   ///< the value of `model.family`
  std::string title;  ///< as its authors write it
  std::vector<std::string> presets;
  std::vector<std::string> methods;         ///< the first is the default
  std::vector<std::string> export_formats;  ///< of a whole model
  std::vector<std::string> lora_targets;    ///< by default
  bool reads_text = false;                  ///< and has no classes
  bool makes_clips = false;
  std::vector<std::string> hub_parts;           ///< see FetchOptions::parts
  std::vector<std::string> distilling_methods;  ///< those that keep a whole frozen teacher

  /// Adds the family's own keys to the `model`, `method` and `sample` sections.
  std::function<void(Schema&)> add_fields;
  /// Changes defaults to suit the family and the chosen preset.
  std::function<void(Settings&)> apply_defaults;
  /// Checks rules that span several keys.
  std::function<void(const Settings&, std::vector<Problem>&)> validate;
  /// Whether a published folder or weights file is one of this family's.
  std::function<bool(const std::filesystem::path&)> recognises;
  /// Only for a family that reads text but also has a network that draws pictures of classes: whether these
  /// settings choose that one. It then unsets data.frames itself.
  std::function<bool(const Settings&)> has_classes;
};

struct Catalog {
  std::vector<FamilySpec> families;
  /// The name of the family of a run, a checkpoint or a published model. Throws InputError if there is none.
  std::function<std::string(const std::filesystem::path&)> identify;

  const FamilySpec* find(const std::string& name) const;
  /// Those of all families, for a model whose family is not known yet.
  std::vector<std::string> hub_parts() const;
};

}  // namespace calotype
