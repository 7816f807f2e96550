#include "core/train/pipeline_folder.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/family_spec.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"

namespace calotype {

EnclosingPipeline::EnclosingPipeline(const fs::path& path, bool is_whole)
    : folder(is_whole ? path : path.parent_path()) {
  if (!is_whole && folder.filename() == kTransformerFolder) folder = folder.parent_path();
  has_parts =
      fs::is_regular_file(folder / kPipelineIndex) && (is_whole || fs::exists(folder / kTextEncoderFolder));
}

std::string EnclosingPipeline::autoencoder(const std::string& published) const {
  return has_parts ? portable_name(folder / "vae") : published + "/vae";
}

std::string EnclosingPipeline::text_encoder(const std::string& published) const {
  return has_parts ? portable_name(folder) : published;
}

fs::path text_pipeline(const std::string& path_or_name, FetchOptions fetch) {
  fetch.components = {kTextEncoderFolder, "tokenizer"};
  return model_files(path_or_name, fetch);
}

uint64_t text_fingerprint(const fs::path& pipeline, const StoredTensors& weights) {
  return hash_stored(weights, hash_number(hash_file(pipeline / kTokenizerFile),
                                          hash_file(pipeline / kTextEncoderFolder / "config.json")));
}

void check_vocabulary(const Tokenizer& tokenizer, const fs::path& file, int64_t vocabulary) {
  if (tokenizer.largest_id() < vocabulary) return;
  throw InputError(cat(file.string(), " has ids up to ", tokenizer.largest_id(),
                       ", but the text encoder knows ", vocabulary,
                       " tokens. Check that they belong together."));
}

void write_json(const fs::path& file, const Json& json) {
  create_folders(file.parent_path());
  write_file(file, to_json_text(json, 2) + "\n");
}

void write_network(const fs::path& file, const Json& config, const StoredTensors& weights) {
  write_json(file.parent_path() / "config.json", config);
  write_stored(file, weights);
}

void complete_tokenizer(const fs::path& folder, const Json& config) {
  if (const fs::path file = folder / "tokenizer_config.json"; !fs::exists(file)) write_json(file, config);
}

Json pipeline_component(const std::string& library, const std::string& class_name) {
  return Json::array({library, class_name});
}

void write_own_files(const ModelDescription& description, const PartWeights& weights,
                     const fs::path& folder) {
  write_json(folder / kOwnSettingsFile, description.to_json());
  if (weights.contains(kTextEncoder)) write_stored(folder / kByteEncoderFile, weights.at(kTextEncoder));
}

void export_pipeline(const ModelSource& source, const Json& config,
                     const std::vector<std::string>& text_files, const fs::path& folder) {
  write_network(folder / kTransformerFolder / kDiffusersWeightsFile, config, source.weights.at(kPredictor));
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
  write_own_files(description, source.weights, folder);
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
