#include "core/families/grn/layouts.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/grn_tokenizer.h"
#include "core/encoders/wan_ae_files.h"
#include "core/families/grn/published.h"
#include "core/families/grn/spec.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/nn/torch_archive_writer.h"
#include "core/train/pipeline_folder.h"
#include "core/train/t5_prompts.h"

namespace calotype::grn {
namespace {

constexpr const char* kExportedTokenizer = "tokenizer.ckpt";

/// A file that belongs beside a model's own. If it is not there, it is fetched when it is needed.
std::string file_beside(const fs::path& folder, const std::string& name) {
  const std::string portable = portable_name(folder / name);
  return fs::exists(folder / name) || fs::path(portable).is_relative() ? portable
                                                                       : cat(kPublishedRepository, "/", name);
}

/// With the settings of the authors' scripts.
ModelDescription authors_description(const PublishedNetwork& published) {
  const fs::path folder = published.file.parent_path();
  ModelDescription description{
      .family = kGrn,
      .autoencoder = {{"type", GrnTokenizer::kType}, {"path", file_beside(folder, published.tokenizer)}}};
  if (kind_of(published.network) == kClassKind) {
    const auto sizes = ClassArchitecture::from_json(published.network, published.file);
    description.class_count = sizes.class_num;
    description.size = {sizes.img_size, sizes.img_size};
    description.sample = {{"steps", 50}, {"guidance", 2.0}, {"temperature", 1.3}, {"guidance_low", 0.42}};
    if (sizes.depth == class_preset("B").depth && !sizes.has_bits()) {
      description.sample.update({{"guidance", 2.35},
                                 {"temperature", 1.31},
                                 {"guidance_low", 0.44},
                                 {"entropy_slope", 700.0},
                                 {"entropy_offset", -620.0}});
    }
    return description;
  }
  const bool is_for_stills = matches_pattern(published.file.filename(), "*T2I*");
  description.size = is_for_stills ? PictureSize{1024, 1024} : PictureSize{848, 480};
  description.frames = is_for_stills ? 1 : 81;
  description.frame_rate = 16;
  description.sample = {
      {"steps", 50}, {"schedule", "cosine"}, {"guidance", 3.0}, {"temperature", is_for_stills ? 1.1 : 1.0}};
  description.text_encoder = {
      {"tokens", kPublishedTextTokens},
      {"path", has_text_encoder(folder) ? portable_name(folder) : kPublishedRepository}};
  return description;
}

void check_authors_can_sample(const ModelDescription& description, const FetchOptions& fetch) {
  std::string obstacle;
  if (description.autoencoder.at("type") != GrnTokenizer::kType) {
    obstacle = "has no GRN tokenizer";
  } else if (load_autoencoder(description.autoencoder, {}, fetch)->compression() != 16) {
    obstacle = "has a tokenizer that does not compress by 16";
  } else if (kind_of(description.network) == kTextKind && !description.text_encoder.contains("path")) {
    obstacle = "has its own text encoder";
  }
  if (!obstacle.empty())
    throw InputError(
        cat("The authors' pipeline cannot run this model, which ", obstacle, ". Use --format folder."));
}

/// One from the hub is named, and one from this machine goes along. Returns the name of its file.
std::string export_tokenizer(Json& autoencoder, const fs::path& folder) {
  const fs::path path = autoencoder.at("path").get<std::string>();
  if (path.is_relative() && !autoencoder.contains("weights")) return split(path.filename().string(), '@')[0];
  const StoredGrnTokenizer stored = open_grn_tokenizer(model_files(path));
  write_torch_checkpoint(
      folder / kExportedTokenizer,
      {{"vae", wan_ae::with_native_names(with_replacements(stored.weights, autoencoder), stored.network)}});
  autoencoder.erase("weights");
  autoencoder["path"] = kExportedTokenizer;
  return kExportedTokenizer;
}

}  // namespace

ModelSource open_layout(const fs::path& path) {
  const PublishedNetwork published = read_published(path);
  const fs::path folder = published.file.parent_path();
  ModelSource source{.path = published.file, .weights = {{kPredictor, published.weights}}};
  ModelDescription& description = source.description;
  const bool is_export = fs::exists(folder / kOwnSettingsFile);
  description =
      is_export ? ModelDescription::read(folder / kOwnSettingsFile) : authors_description(published);
  description.network = published.network;
  if (description.autoencoder.value("path", "") == kExportedTokenizer)
    description.autoencoder["path"] = (folder / kExportedTokenizer).string();
  if (kind_of(published.network) == kTextKind && !description.text_encoder.contains("path"))
    source.weights[kTextEncoder] = read_weights(folder / kByteEncoderFile);
  return source;
}

void write_layout(const ModelSource& source, const ExportTarget& target) {
  ModelDescription description = source.description;
  if (target.format == kGrn) check_authors_can_sample(description, target.fetch);
  const StoredTensors& weights = source.weights.at(kPredictor);
  const bool has_classes = kind_of(description.network) == kClassKind;
  const std::string name =
      (has_classes ? description.network.at("method").get<std::string>() : "GRN_text") + ".pth";
  if (has_classes) {  // their sampler wants all four keys
    write_torch_checkpoint(target.staging / name,
                           {{"model", weights}, {"model_ema1", weights}, {"model_ema2", weights}},
                           {{"epoch", 0}});
  } else {
    write_torch_archive(target.staging / name, weights);
  }
  Json entry = description.network;
  if (description.autoencoder.at("type") == GrnTokenizer::kType)
    entry["tokenizer"] = export_tokenizer(description.autoencoder, target.staging);
  write_json(target.staging / kConfigFile, {{name, entry}});
  write_own_files(description, source.weights, target.staging);
}

}  // namespace calotype::grn
