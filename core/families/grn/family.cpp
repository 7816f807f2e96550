#include "core/base/text.h"
#include "core/families/grn/class_model.h"
#include "core/families/grn/layouts.h"
#include "core/families/grn/published.h"
#include "core/families/grn/spec.h"
#include "core/families/grn/text_model.h"
#include "core/families/grn/tokenizer_model.h"
#include "core/families/grn/tokenizer_spec.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/text_parts.h"

namespace calotype::grn {
namespace {

constexpr int64_t kByteTokens = 48;
constexpr int64_t kByteChannels = 64;

template <class Sizes>
Json checked_network(const Sizes& sizes, const Settings& settings) {
  if (const std::string fault = sizes.fault(); !fault.empty())
    settings.refuse("model.width", "does not fit: " + fault);
  return sizes.to_json();
}

void design_class_network(ModelDescription& description, const Settings& settings, int64_t latent_channels) {
  const auto options = settings.section<NetworkOptions>("model");
  const Json& preset = settings.get("model.preset");
  ClassArchitecture sizes = options.applied_to(
      preset.is_string() ? class_preset(preset)
                         : ClassArchitecture::from_json(description.network, "model.path"));
  sizes.class_num = adopt_class_count(description, options.classes, settings);
  sizes.digits = sizes.has_bits() ? sizes.hbq_round * latent_channels : latent_channels;
  sizes.img_size = settings.get("data.resolution");
  description.network = checked_network(sizes, settings);
}

void design_text_network(ModelDescription& description, const Settings& settings, int64_t latent_channels,
                         const FetchOptions& fetch) {
  const auto options = settings.section<NetworkOptions>("model");
  const Json& preset = settings.get("model.preset");
  TextArchitecture sizes =
      options.applied_to(preset.is_string() ? text_preset(preset)
                                            : TextArchitecture::from_json(description.network, "model.path"));
  Json& text = description.text_encoder;
  if (text.is_null())
    text = new_text_encoder(settings, {{"tokens", kPublishedTextTokens}, {"path", kPublishedRepository}},
                            kByteTokens);
  adopt_text_keys(text, options.text_encoder, options.text_tokens, kPublishedTextTokens);
  const auto width = [&] { return PromptEncoder(text, fetch).stored().config.width; };
  sizes.text_channels = pretrained_text_width(text, settings, width).value_or(kByteChannels);
  sizes.latent_channels = latent_channels;
  description.network = checked_network(sizes, settings);
}

class GrnFamily : public Family {
 public:
  ModelSource open_published(const fs::path& path) const override { return open_layout(path); }

  void export_model(const ModelSource& source, const ExportTarget& target) const override {
    is_tokenizer(source.description.network) ? write_tokenizer(source, target) : write_layout(source, target);
  }

  PartWeights encoder_weights(const ModelDescription& description, const FetchOptions& fetch) const override {
    return pretrained_tokenizer(description, fetch);
  }

  void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
              const FetchOptions& fetch) const override {
    const std::string kind = settings.get("model.network");
    if (kind == kTokenizerKind) return design_tokenizer(description, settings);
    if (is_tokenizer(description.network))
      settings.refuse("model.path", "is a tokenizer. Name it as model.autoencoder");
    if (const std::string start = kind_of(description.network); !start.empty() && start != kind)
      settings.refuse("model.network",
                      cat("is ", kind, ", but model.path has a ", start, " network. Set it to ", start));
    if (kind == kTextKind) return design_text_network(description, settings, latent_channels, fetch);
    if (description.lora.is_null()) design_class_network(description, settings, latent_channels);
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder) const override {
    if (is_tokenizer(description.network))
      return std::make_unique<TokenizerModel>(description, compute, std::move(autoencoder));
    if (kind_of(description.network) == kClassKind)
      return std::make_unique<ClassModel>(description, compute, std::move(autoencoder));
    return std::make_unique<TextModel>(description, compute, std::move(autoencoder));
  }
};

}  // namespace

const Family& family() {
  static const GrnFamily instance;
  return instance;
}

}  // namespace calotype::grn
