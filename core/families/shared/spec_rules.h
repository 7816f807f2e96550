#pragma once

#include <optional>

#include "core/config/family_spec.h"

// Keys and rules that several families' specs have in common.
namespace calotype {

/// Small enough to train on a CPU, from nothing.
inline const std::string kTinyPreset = "tiny";

/// Keys of `model` that take the place of any preset's sizes.
struct SizeOptions {
  std::optional<int64_t> depth;
  std::optional<int64_t> width;
  std::optional<int64_t> heads;
};

/// `rule_for_heads` is a further sentence of that key's help.
void describe_sizes(Binder& binder, SizeOptions& sizes, const std::string& rule_for_heads = "");
/// model.width, where only `tiny` can be resized.
void describe_tiny_width(Binder& binder, std::optional<int64_t>& width);
/// model.classes
void describe_classes(Binder& binder, std::optional<int64_t>& classes);

/// Unless the preset is `tiny`, refuses those of the keys that are set.
void refuse_unless_tiny(const Settings& settings, const std::vector<std::string>& keys,
                        std::vector<Problem>& problems);
/// Refuses sample.guidance above 1 if method.class_dropout is 0.
void refuse_guidance_without_dropout(const Settings& settings, std::vector<Problem>& problems);

/// Whether a folder says that it is a diffusers pipeline of one of those classes, or Calotype's export of a
/// model of that family. Throws InputError if what says so is damaged.
bool is_folder_of(const std::filesystem::path& folder, const std::string& family,
                  const std::vector<std::string>& pipeline_classes = {});

}  // namespace calotype
