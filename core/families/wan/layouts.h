#pragma once

#include "core/families/wan/architecture.h"
#include "core/train/pipeline_folder.h"

// The forms in which Wan is published: diffusers' pipelines, the authors' folders, and single transformers.
namespace calotype::wan {

inline constexpr const char* kSecondTransformerFolder = "transformer_2";

/// What the published models were trained with. The transformer attends to the padding too, so another length
/// gives another clip.
inline constexpr int64_t kPromptLength = 512;

/// ModelDescription::network
struct Network {
  Architecture architecture;  ///< of each expert
  std::string task;
  std::optional<double> boundary;  ///< set if there are two experts

  static Network from_json(const Json& json);
  Json to_json() const;
  /// The name of the published size that it has, or is nearest to.
  std::string size_name() const;
};

/// One of FamilySpec::presets, other than `tiny`.
Network published_network(const std::string& size_name);
/// With the authors' size of clip and sampler settings, and the encoders on the hub.
ModelDescription published_description(const Network& network);

/// Throws InputError.
ModelSource open_layout(const fs::path& path);
/// Writes a whole model, encoders included, in one of FamilySpec::export_formats.
void write_layout(const ModelSource& source, const ExportTarget& target);
/// See Family::encoder_weights.
PartWeights pretrained_encoders(const ModelDescription& description, const FetchOptions& fetch);

}  // namespace calotype::wan
