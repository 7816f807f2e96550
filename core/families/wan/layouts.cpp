#include "core/families/wan/layouts.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/shared/stored_sizes.h"
#include "core/families/wan/names.h"
#include "core/families/wan/spec.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/train/t5_prompts.h"

namespace calotype::wan {
namespace {

struct StoredTransformer {
  Architecture architecture;
  StoredTensors weights;
  std::string task;  ///< as far as its own files tell
};

/// A single file has no config. Its heads are taken to be of the published size.
Architecture architecture_of(const StoredTensors& tensors, const fs::path& path) {
  const auto size = [&](const char* name, size_t axis) {
    const int64_t found = axis_size(tensors, name, axis);
    if (found == 0)
      throw InputError(cat(path.string(), " is not a whole Wan transformer: it lacks ", name,
                           ". To load it over one, name it in model.weights."));
    return found;
  };
  Architecture sizes = {.input_channels = size("patch_embedding.weight", 1),
                        .channels = size("proj_out.weight", 0) / (kPatch * kPatch),
                        .text_width = size("condition_embedder.text_embedder.linear_1.weight", 1),
                        .heads = size("patch_embedding.weight", 0) / kPublishedHeadSize,
                        .hidden = size("blocks.0.ffn.net.2.weight", 1),
                        .time_features = size("condition_embedder.time_embedder.linear_1.weight", 1)};
  sizes.blocks = count_numbered(tensors, "blocks.", ".scale_shift_table");
  return sizes;
}

StoredTransformer open_transformer(const fs::path& path) {
  StoredTransformer stored = {.weights = with_diffusers_names(read_weights(path))};
  if (!tensors_under(stored.weights, "img_emb.").empty())
    throw InputError(cat(
        path.string(),
        " has the CLIP branch of Wan 2.1's image-to-video models, which is not supported. Use Wan 2.2's."));
  stored.architecture = architecture_of(stored.weights, path);
  stored.task = stored.architecture.channels == published_network("TI2V-5B").architecture.channels
                    ? kEitherToVideo
                    : kTextToVideo;
  const bool has_config = fs::is_directory(path) || fs::exists(path.parent_path() / "config.json");
  if (has_config || stored.architecture.width() != stored.weights.at("patch_embedding.weight").shape[0]) {
    const PublishedConfig config = PublishedConfig::beside(path);
    const bool is_native = config.has("dim");
    stored.architecture = is_native ? Architecture::read_native(config, stored.architecture.text_width)
                                    : Architecture::read(config);
    if (is_native) stored.task = config.choice("model_type", {kTextToVideo, kImageToVideo, kEitherToVideo});
  }
  if (stored.architecture.input_channels > stored.architecture.channels) stored.task = kImageToVideo;
  return stored;
}

/// The autoencoder in a model's folder, in either layout; empty if there is none.
fs::path autoencoder_in(const fs::path& folder) {
  for (const char* name : {"vae", kNativeAutoencoder21, kNativeAutoencoder22}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return {};
}

/// The folder with the other parts of a model that may be only its transformer.
fs::path folder_around(const fs::path& path) {
  fs::path folder = fs::is_directory(path) ? path : path.parent_path();
  for (const char* name : {kTransformerFolder, kSecondTransformerFolder, kHighFolder, kLowFolder}) {
    if (folder.filename() == name && !fs::is_directory(folder / kTransformerFolder))
      return folder.parent_path();
  }
  return folder;
}

/// What only diffusers' layout records.
void read_pipeline_index(const fs::path& folder, Network& network) {
  const PublishedConfig index(read_json_file(folder / kPipelineIndex), (folder / kPipelineIndex).string());
  if (network.boundary) network.boundary = index.positive("boundary_ratio", 1);
  if (network.task != kImageToVideo)
    network.task = index.flag("expand_timesteps", false) ? kEitherToVideo : kTextToVideo;
}

/// What neither layout has a place for.
void adopt_own_settings(const fs::path& folder, ModelSource& source) {
  ModelDescription own = ModelDescription::read(folder / kOwnSettingsFile);
  if (own.autoencoder.contains("path")) own.autoencoder = source.description.autoencoder;
  if (own.text_encoder.contains("path")) {
    own.text_encoder["path"] = source.description.text_encoder.at("path");
  } else {
    source.weights[kTextEncoder] = read_weights(folder / kByteEncoderFile);
  }
  source.description = std::move(own);
}

}  // namespace

Network Network::from_json(const Json& json) {
  return {Architecture::read({json.at("transformer"), "the model's description"}), json.at("task"),
          json.contains("boundary") ? std::optional(json["boundary"].get<double>()) : std::nullopt};
}

Json Network::to_json() const {
  Json json = {{"transformer", architecture.to_config()}, {"task", task}};
  if (boundary) json["boundary"] = *boundary;
  return json;
}

std::string Network::size_name() const {
  if (task != kTextToVideo) return task == kImageToVideo ? "I2V-A14B" : "TI2V-5B";
  return boundary || architecture.heads > 12 ? "T2V-A14B" : "T2V-1.3B";
}

Network published_network(const std::string& size_name) {
  if (size_name == "T2V-1.3B")
    return {{.input_channels = 16, .channels = 16, .heads = 12, .hidden = 8960, .blocks = 30}, kTextToVideo};
  if (size_name == "TI2V-5B")
    return {{.input_channels = 48, .channels = 48, .heads = 24, .hidden = 14336, .blocks = 30},
            kEitherToVideo};
  const bool from_image = size_name == "I2V-A14B";
  return {
      {.input_channels = from_image ? 36 : 16, .channels = 16, .heads = 40, .hidden = 13824, .blocks = 40},
      from_image ? kImageToVideo : kTextToVideo,
      from_image ? 0.9 : 0.875};
}

ModelDescription published_description(const Network& network) {
  const std::map<std::string, Json> samplers = {
      {"T2V-1.3B", {{"steps", 50}, {"shift", 8.0}, {"guidance", 6.0}}},
      {"TI2V-5B", {{"steps", 50}, {"shift", 5.0}, {"guidance", 5.0}}},
      {"T2V-A14B", {{"steps", 40}, {"shift", 12.0}, {"guidance", 4.0}}},
      {"I2V-A14B", {{"steps", 40}, {"shift", 5.0}, {"guidance", 3.5}}}};
  const std::string size = network.size_name();
  const bool is_5b = size == "TI2V-5B";
  const std::string pipeline = cat("Wan-AI/Wan2.", size == "T2V-1.3B" ? 1 : 2, "-", size, "-Diffusers");
  return {.family = kWan,
          .network = network.to_json(),
          .autoencoder = {{"type", "wan"}, {"path", pipeline + "/vae"}},
          .size = is_5b ? PictureSize{1280, 704} : PictureSize{832, 480},
          .sample = samplers.at(size),
          .text_encoder = {{"tokens", kPromptLength}, {"path", pipeline}},
          .frames = is_5b ? 121 : 81,
          .frame_rate = is_5b ? 24.0 : 16.0};
}

ModelSource open_layout(const fs::path& path) {
  const bool is_native_pair = fs::is_directory(path / kHighFolder);
  const fs::path first = is_native_pair                                ? path / kHighFolder
                         : fs::is_directory(path / kTransformerFolder) ? path / kTransformerFolder
                                                                       : path;
  const fs::path second = path / (is_native_pair ? kLowFolder : kSecondTransformerFolder);
  StoredTransformer high = open_transformer(first);
  Network network = {high.architecture, high.task};
  ModelSource source = {.path = path, .weights = {{kPredictor, std::move(high.weights)}}};
  const bool is_pipeline = fs::is_regular_file(path / kPipelineIndex);
  const auto lists_second = [&] {
    const Json index = read_json_file(path / kPipelineIndex);
    return index.contains(kSecondTransformerFolder) &&
           index[kSecondTransformerFolder] != Json{nullptr, nullptr};
  };
  if (is_native_pair || (is_pipeline ? lists_second() : fs::is_directory(second))) {
    if (!fs::exists(second))
      throw InputError(cat(second.string(), " is missing. Download the rest of the model, or name ",
                           first.string(), " alone."));
    StoredTransformer low = open_transformer(second);
    if (low.architecture != high.architecture)
      throw InputError(cat(second.string(), " is of another size than ", first.string(),
                           ". Use two experts of one model."));
    source.weights[kLowExpert] = std::move(low.weights);
    network.boundary = published_network(network.task == kImageToVideo ? "I2V-A14B" : "T2V-A14B").boundary;
  }
  if (is_pipeline) read_pipeline_index(path, network);

  ModelDescription& description = source.description = published_description(network);
  const fs::path folder = folder_around(path);
  if (const fs::path autoencoder = autoencoder_in(folder); !autoencoder.empty())
    description.autoencoder["path"] = portable_name(autoencoder);
  if (has_text_encoder(folder)) description.text_encoder["path"] = portable_name(folder);
  if (const fs::path file = folder / kSchedulerFile; fs::is_regular_file(file)) {
    const PublishedConfig scheduler(read_json_file(file), file.string());
    description.sample["shift"] = scheduler.positive(scheduler.has("flow_shift") ? "flow_shift" : "shift",
                                                     100, description.sample["shift"].get<double>());
  }
  if (fs::is_regular_file(path / kOwnSettingsFile)) {
    adopt_own_settings(path, source);
  } else if (!network.boundary && network.size_name().ends_with("A14B")) {
    source.warnings.push_back(cat(path.string(),
                                  " is taken for a whole model. If it is one of two experts, name their "
                                  "model in model.path, and this in model.weights."));
  }
  return source;
}

}  // namespace calotype::wan
