#include "core/families/nit/layouts.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/family_spec.h"
#include "core/config/yaml_text.h"
#include "core/encoders/dc_ae.h"
#include "core/families/nit/published.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/train/pipeline_folder.h"

namespace calotype::nit {
namespace {

constexpr int64_t kAuthorsNullLabel = 1000;
constexpr int64_t kAuthorsCompression = 32;

void check_authors_can_sample(const ModelDescription& description, const Architecture& architecture,
                              const FetchOptions& fetch) {
  std::string obstacle;
  if (description.autoencoder.at("type") != "dc-ae") {
    obstacle = "works on raw pixels";
  } else if (architecture.positions != "published") {
    obstacle = "was trained with model.positions: grid";
  } else if (architecture.has_null_class() && architecture.num_classes > kAuthorsNullLabel) {
    obstacle = "has over 1,000 classes";
  } else if (load_autoencoder(description.autoencoder, {}, fetch)->compression() != kAuthorsCompression) {
    obstacle = "has an autoencoder that does not compress by 32";
  }
  if (obstacle.empty()) return;
  throw InputError(
      cat("The authors' sampler cannot run this model, which ", obstacle, ". Use --format folder."));
}

/// Their samplers take label 1000 for "no class", whatever the number of classes. Unused labels get that row
/// too.
void move_null_class(TensorMap& weights, Architecture& architecture) {
  if (!architecture.has_null_class()) return;
  Tensor& table = weights.at("y_embedder.embedding_table.weight");
  table = at::cat({table, table[-1].expand({kAuthorsNullLabel - architecture.num_classes, -1})});
  architecture.num_classes = kAuthorsNullLabel;
}

std::string authors_config(const Architecture& architecture, const std::string& autoencoder) {
  Json arguments = architecture.to_json();
  arguments.erase("positions");
  arguments.erase("path_type");
  // Their network always has a projector. Sampling never calls it, and their loader lets its weights be
  // missing.
  if (architecture.z_dim == 0) arguments["z_dim"] = 1;
  std::string text =
      cat("# For the authors' sample_c2i_ddp.py: --config config.yaml --ckpt FOLDER/model.safetensors "
          "--path-type ",
          architecture.path_type, "\nmodel:\n  vae_dir: ", to_yaml_value(autoencoder),
          "\n  network:\n    target: nit.models.c2i.nit_model.NiT\n    params:\n");
  for (const auto& [name, value] : arguments.items())
    text += cat("      ", name, ": ", to_yaml_value(value), "\n");
  return text;
}

void copy_autoencoder(const fs::path& from, const fs::path& to) {
  create_folders(to);
  const fs::path folder = fs::is_directory(from) ? from : from.parent_path();
  write_file(to / "config.json", read_file(folder / "config.json"));
  TensorMap weights;
  for (const auto& [name, stored] : read_weights(from)) weights[name] = load_tensor(stored);
  save_tensors(to / kDiffusersWeightsFile, weights, {{"format", "pt"}});
}

}  // namespace

ModelSource open_published_model(const fs::path& path) {
  const fs::path folder = fs::is_directory(path) ? path : path.parent_path();
  ModelSource source{.path = path, .weights = {{kPredictor, read_weights(path)}}};
  const Architecture architecture = published_architecture(source.weights[kPredictor], folder);
  ModelDescription& description = source.description;
  if (fs::exists(folder / kOwnSettingsFile)) {
    description = ModelDescription::read(folder / kOwnSettingsFile);
  } else {
    // The authors' guidance for 256 x 256, with the ODE that they use for every larger size.
    description = {
        .family = "nit",
        .autoencoder = DcAe::description(kPublishedAutoencoder),
        .class_count = architecture.num_classes,
        .size = {256, 256},
        .sample = {
            {"steps", 50}, {"guidance", architecture.has_null_class() ? 2.25 : 1.0}, {"guidance_high", 0.7}}};
  }
  description.network = architecture.to_json();
  if (fs::is_directory(folder / "vae")) description.autoencoder["path"] = (folder / "vae").string();
  return source;
}

void export_model(const ModelSource& source, const ExportTarget& target) {
  ModelDescription description = source.description;
  Architecture architecture = Architecture::from_json(description.network, source.path.string());
  const bool is_for_authors = target.format == "nit";
  if (is_for_authors) check_authors_can_sample(description, architecture, target.fetch);
  TensorMap weights;
  for (const auto& [name, stored] : source.weights.at(kPredictor)) weights[name] = load_tensor(stored);
  if (is_for_authors) move_null_class(weights, architecture);
  save_tensors(target.staging / "model.safetensors", weights, {{"format", "pt"}});
  description.network = architecture.to_json();
  write_json(target.staging / "config.json", description.network);

  // An autoencoder from the hub is named; one from this machine goes along.
  std::string autoencoder = description.autoencoder.value("path", "");
  if (fs::path(autoencoder).is_absolute()) {
    copy_autoencoder(model_files(autoencoder), target.staging / "vae");
    description.autoencoder["path"] = "vae";
    // The authors' script tells the kind of autoencoder by its path, which must hold "dc-ae".
    if (is_for_authors) fs::create_directory_symlink("vae", target.staging / "dc-ae");
    autoencoder = (target.destination / "dc-ae").string();
  }
  write_own_files(description, source.weights, target.staging);
  if (is_for_authors) write_file(target.staging / "config.yaml", authors_config(architecture, autoencoder));
}

}  // namespace calotype::nit
