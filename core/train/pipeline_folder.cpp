#include "core/train/pipeline_folder.h"

#include "core/config/family_spec.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"

namespace calotype {
namespace {

constexpr const char* kByteEncoderFile = "text_encoder.safetensors";

}  // namespace

fs::path text_pipeline(const std::string& path_or_name, FetchOptions fetch) {
  fetch.components = {kTextEncoderFolder, "tokenizer"};
  return model_files(path_or_name, fetch);
}

void export_pipeline(const ModelSource& source, const Json& config,
                     const std::vector<std::string>& text_files, const fs::path& folder) {
  const fs::path predictor = folder / kTransformerFolder;
  create_folders(predictor);
  write_stored(predictor / "diffusion_pytorch_model.safetensors", source.weights.at(kPredictor));
  write_file(predictor / "config.json", to_json_text(config, 2) + "\n");
  if (source.weights.contains(kTextEncoder))
    write_stored(folder / kByteEncoderFile, source.weights.at(kTextEncoder));

  ModelDescription description = source.description;
  const auto copy = [&](const fs::path& from, const std::string& name) {
    fs::copy(from, folder / name, fs::copy_options::recursive);
  };
  if (const fs::path own = description.autoencoder.value("path", ""); own.is_absolute()) {
    copy(own, "vae");
    description.autoencoder["path"] = "vae";
  }
  if (const fs::path pipeline = description.text_encoder.value("path", ""); pipeline.is_absolute()) {
    for (const std::string& name : text_files) {
      if (fs::exists(pipeline / name)) copy(pipeline / name, name);
    }
    description.text_encoder["path"] = ".";
  }
  write_file(folder / kOwnSettingsFile, to_json_text(description.to_json(), 2) + "\n");
}

ModelSource open_exported_pipeline(const fs::path& folder) {
  ModelSource source = {folder,
                        ModelDescription::read(folder / kOwnSettingsFile),
                        {{kPredictor, read_weights(folder / kTransformerFolder)}}};
  if (Json& own = source.description.autoencoder; own.value("path", "") == "vae")
    own["path"] = (folder / "vae").string();
  if (Json& own = source.description.text_encoder; own.value("path", "") == ".")
    own["path"] = folder.string();
  if (!source.description.text_encoder.contains("path"))
    source.weights[kTextEncoder] = read_weights(folder / kByteEncoderFile);
  return source;
}

}  // namespace calotype
