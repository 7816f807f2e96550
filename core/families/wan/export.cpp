#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/wan_autoencoder.h"
#include "core/families/wan/layouts.h"
#include "core/families/wan/names.h"
#include "core/families/wan/spec.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/nn/torch_archive_writer.h"
#include "core/train/t5_prompts.h"

namespace calotype::wan {
namespace {

constexpr const char* kContainerFile = "model.safetensors";

StoredWanAutoencoder autoencoder_of(const ModelDescription& description, const FetchOptions& fetch) {
  StoredWanAutoencoder stored = open_wan_autoencoder(model_files(description.autoencoder.at("path"), fetch));
  stored.weights = with_replacements(std::move(stored.weights), description.autoencoder);
  return stored;
}

void write_tokenizer(const fs::path& from, const fs::path& folder) {
  create_folders(folder);
  for (const fs::directory_entry& file : fs::directory_iterator(from.parent_path())) {
    if (file.is_regular_file()) write_file(folder / file.path().filename(), read_file(file));
  }
  complete_tokenizer(folder, {{"tokenizer_class", "T5TokenizerFast"},
                              {"eos_token", "</s>"},
                              {"pad_token", "<pad>"},
                              {"unk_token", "<unk>"}});
}

Json pipeline_index(const Network& network, const std::string& text_encoder_class) {
  const Json absent = {nullptr, nullptr};
  const Json transformer = pipeline_component("diffusers", "WanTransformer3DModel");
  Json index = {{"_class_name", network.task == kImageToVideo ? "WanImageToVideoPipeline" : "WanPipeline"},
                {"boundary_ratio", network.boundary ? Json(*network.boundary) : Json()},
                {"expand_timesteps", network.task == kEitherToVideo},
                {"scheduler", pipeline_component("diffusers", "UniPCMultistepScheduler")},
                {"text_encoder", pipeline_component("transformers", text_encoder_class)},
                {"tokenizer", pipeline_component("transformers", "T5TokenizerFast")},
                {kTransformerFolder, transformer},
                {kSecondTransformerFolder, network.boundary ? transformer : absent},
                {"vae", pipeline_component("diffusers", "AutoencoderKLWan")}};
  if (network.task == kImageToVideo) index.update({{"image_encoder", absent}, {"image_processor", absent}});
  return index;
}

void write_diffusers(const ModelSource& source, const Network& network, const ExportTarget& target) {
  const ModelDescription& description = source.description;
  const fs::path& folder = target.staging;
  write_network(folder / kTransformerFolder / kDiffusersWeightsFile, network.architecture.to_config(),
                source.weights.at(kPredictor));
  if (network.boundary)
    write_network(folder / kSecondTransformerFolder / kDiffusersWeightsFile, network.architecture.to_config(),
                  source.weights.at(kLowExpert));
  if (description.autoencoder.contains("path")) {
    const StoredWanAutoencoder autoencoder = autoencoder_of(description, target.fetch);
    write_network(folder / "vae" / kDiffusersWeightsFile, autoencoder.config, autoencoder.weights);
  }
  if (!description.text_encoder.contains("path")) return;
  const PromptEncoder text(description.text_encoder, target.fetch);
  write_network(folder / "text_encoder/model.safetensors", text.stored().config.to_config(),
                text.stored().weights);
  write_tokenizer(text.tokenizer_file(), folder / "tokenizer");
  if (!description.autoencoder.contains("path")) return;
  write_json(folder / kPipelineIndex,
             pipeline_index(network, text.stored().config.to_config()["architectures"][0]));
  write_json(folder / kSchedulerFile, {{"_class_name", "UniPCMultistepScheduler"},
                                       {"flow_shift", description.sample.at("shift")},
                                       {"num_train_timesteps", 1000},
                                       {"prediction_type", "flow_prediction"},
                                       {"use_flow_sigmas", true}});
}

void write_native(const ModelSource& source, const Network& network, const ExportTarget& target) {
  const ModelDescription& description = source.description;
  const fs::path& folder = target.staging;
  const Json config = network.architecture.to_native_config(network.task);
  write_network((network.boundary ? folder / kHighFolder : folder) / kDiffusersWeightsFile, config,
                with_native_names(source.weights.at(kPredictor)));
  if (network.boundary)
    write_network(folder / kLowFolder / kDiffusersWeightsFile, config,
                  with_native_names(source.weights.at(kLowExpert)));
  if (description.autoencoder.contains("path")) {
    const StoredWanAutoencoder autoencoder = autoencoder_of(description, target.fetch);
    write_torch_archive(folder / (autoencoder.config.value("is_residual", false) ? kNativeAutoencoder22
                                                                                 : kNativeAutoencoder21),
                        native_wan_autoencoder(autoencoder));
  }
  if (!description.text_encoder.contains("path")) return;
  const PromptEncoder text(description.text_encoder, target.fetch);
  write_torch_archive(folder / kNativeTextEncoder, native_t5(text.stored().weights));
  write_tokenizer(text.tokenizer_file(), (folder / kNativeTokenizer).parent_path());
}

void write_container(const ModelSource& source, const ExportTarget& target) {
  PartWeights parts = pretrained_encoders(source.description, target.fetch);
  std::vector<std::string> usual = source.trained_roles;
  for (const auto& [role, weights] : source.weights) {
    parts[role] = role.starts_with(kPredictor) ? with_native_names(weights) : weights;
    if (source.trained_roles.empty()) usual.push_back(role);
  }
  const std::vector<std::string> roles = target.parts.empty() ? usual : known_roles(parts, target.parts);
  if (roles.empty()) {
    std::vector<std::string> all;
    for (const auto& [role, weights] : parts) all.push_back(role);
    throw InputError(cat("--part names none of the model's parts. Choose among ", join(all, ", "), "."));
  }
  write_stored(target.staging / kContainerFile, with_prefixes(parts, roles));
}

}  // namespace

PartWeights pretrained_encoders(const ModelDescription& description, const FetchOptions& fetch) {
  PartWeights parts;
  if (description.autoencoder.contains("path"))
    parts[kAutoencoder] = autoencoder_of(description, fetch).weights;
  if (description.text_encoder.contains("path"))
    parts[kTextEncoder] = PromptEncoder(description.text_encoder, fetch).stored().weights;
  return parts;
}

void write_layout(const ModelSource& source, const ExportTarget& target) {
  if (target.format == kContainerFormat) return write_container(source, target);
  const Network network = Network::from_json(source.description.network);
  target.format == "native" ? write_native(source, network, target)
                            : write_diffusers(source, network, target);
  ModelDescription own = source.description;
  for (Json* encoder : {&own.autoencoder, &own.text_encoder}) {
    encoder->erase("weights");
    if (encoder->contains("path")) (*encoder)["path"] = ".";
  }
  write_own_files(own, source.weights, target.staging);
}

}  // namespace calotype::wan
