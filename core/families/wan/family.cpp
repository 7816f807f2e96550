#include "core/base/text.h"
#include "core/families/shared/text_parts.h"
#include "core/families/wan/model.h"
#include "core/families/wan/names.h"

namespace calotype::wan {
namespace {

constexpr int64_t kLearntFrameStride = 4;

Network tiny_network(const NetworkOptions& options) {
  const int64_t width = options.tiny_width();
  return {{.text_width = width,
           .heads = options.tiny_heads(),
           .head_size = width / options.tiny_heads(),
           .hidden = 3 * width,
           .blocks = options.blocks.value_or(4)},
          kEitherToVideo};
}

/// Which adapters a LoRA has.
void choose_experts(ModelDescription& description, const Network& network, const Settings& settings) {
  const std::string experts = settings.get("method.experts");
  if (experts != "both" && !network.boundary)
    settings.refuse(
        "method.experts",
        cat("is ", experts, ", but this model has one transformer for all noise levels. Remove it"));
  if (description.lora.is_null() || !network.boundary) return;
  Json& parts = description.lora["parts"] = Json::array();
  if (experts != "low") parts.push_back(kPredictor);
  if (experts != "high") parts.push_back(kLowExpert);
}

class WanFamily : public Family {
 public:
  ModelSource open_published(const fs::path& path) const override { return open_layout(path); }

  void export_model(const ModelSource& source, const ExportTarget& target) const override {
    write_layout(source, target);
  }

  PartWeights encoder_weights(const ModelDescription& description, const FetchOptions& fetch) const override {
    return pretrained_encoders(description, fetch);
  }

  StoredTensors own_names(const std::string& role, const StoredTensors& tensors) const override {
    return role.starts_with(kPredictor) ? with_diffusers_names(tensors) : tensors;
  }

  void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
              const FetchOptions& fetch) const override {
    const auto options = settings.section<NetworkOptions>("model");
    const Json& preset = settings.get("model.preset");
    Network network = !preset.is_string()     ? Network::from_json(description.network)
                      : preset == kTinyPreset ? tiny_network(options)
                                              : published_network(preset);
    if (options.boundary && !network.boundary && !preset.is_string())
      settings.refuse("model.boundary",
                      "lies between two experts, but model.path has one transformer. Remove it");
    if (options.boundary) network.boundary = options.boundary;
    if (!options.task.empty()) network.task = options.task;

    Json& text = description.text_encoder;
    if (preset.is_string()) text = new_text_encoder(settings, published_description(network).text_encoder);
    adopt_text_keys(text, options.text_encoder, options.text_tokens, kPromptLength);
    Architecture& sizes = network.architecture;
    const auto width = [&] { return PromptEncoder(text, fetch).stored().config.width; };
    sizes.text_width = pretrained_text_width(text, settings, width).value_or(sizes.text_width);
    const int64_t frame_stride = description.autoencoder.contains("path") ? kLearntFrameStride : 1;
    // On pixels, where no other program could run it anyway.
    if (preset == kTinyPreset) sizes.absolute_positions = !description.autoencoder.contains("path");
    sizes.channels = latent_channels;
    sizes.input_channels =
        network.task == kImageToVideo ? 2 * latent_channels + frame_stride : latent_channels;
    description.network = network.to_json();
    choose_experts(description, network, settings);
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder) const override {
    return std::make_unique<WanModel>(description, compute, std::move(autoencoder));
  }
};

}  // namespace

const Family& family() {
  static const WanFamily instance;
  return instance;
}

}  // namespace calotype::wan
