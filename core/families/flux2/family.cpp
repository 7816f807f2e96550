#include "core/base/text.h"
#include "core/families/flux2/layouts.h"
#include "core/families/flux2/model.h"
#include "core/families/flux2/prompt_encoder.h"
#include "core/families/flux2/spec.h"
#include "core/families/shared/text_parts.h"
#include "core/hub/model_files.h"
#include "core/train/pipeline_folder.h"

namespace calotype::flux2 {
namespace {

Architecture preset_architecture(const std::string& preset, const NetworkOptions& options) {
  const auto sized = [](int64_t width, int64_t head_size, int64_t text_width, int64_t double_blocks,
                        int64_t single_blocks) {
    return Architecture{.text_width = text_width,
                        .heads = width / head_size,
                        .head_size = head_size,
                        .hidden = 3 * width,
                        .double_blocks = double_blocks,
                        .single_blocks = single_blocks,
                        .rotary_channels = Shape(kAxes, head_size / kAxes)};
  };
  if (preset == "4B") return sized(3072, 128, 7680, 5, 20);
  if (preset == "9B") return sized(4096, 128, 12288, 8, 24);
  const int64_t width = options.width.value_or(128);
  return sized(width, kTinyHeadSize, width, options.double_blocks.value_or(1),
               options.single_blocks.value_or(3));
}

std::string published_pipeline(const Architecture& architecture) {
  return cat("black-forest-labs/FLUX.2-klein-", architecture.width() > 3072 ? "9B" : "4B");
}

void set_distilled(ModelDescription& description, bool is_few_step) {
  description.network["is_distilled"] = is_few_step;
  description.sample = {{"steps", is_few_step ? 4 : 50}, {"guidance", is_few_step ? 1.0 : 4.0}};
}

class Flux2Family : public Family {
 public:
  /// A pipeline; or a transformer alone, whose other parts are those of the pipeline around it or else the
  /// published ones.
  ModelSource open_published(const fs::path& path) const override {
    if (fs::is_regular_file(path / kOwnSettingsFile)) return open_exported_pipeline(path);
    const bool is_pipeline = fs::is_regular_file(path / kPipelineIndex);
    auto [architecture, weights] = open_transformer(is_pipeline ? path / kTransformerFolder : path);
    const EnclosingPipeline around(path, is_pipeline);
    const std::string published = published_pipeline(architecture);
    ModelDescription description = {
        .family = kFlux2,
        .network = {{"transformer", architecture.to_config()}},
        .autoencoder = {{"type", "flux2"}, {"path", around.autoencoder(published)}},
        .size = {1024, 1024},
        .text_encoder = {{"tokens", kPromptLength}, {"path", around.text_encoder(published)}}};
    // Without an index only names tell, and a single file's own overrules that of the pipeline that it was
    // put in.
    const auto says_base = [](const std::string& name) {
      return lower_ascii(name).find("base") != std::string::npos;
    };
    const bool is_named_base =
        !is_pipeline && (says_base(path.filename()) ||
                         (!around.has_parts && says_base(fs::path(portable_name(around.folder)).filename())));
    set_distilled(description, !is_named_base && (!around.has_parts || is_distilled(around.folder)));
    ModelSource source = {path, description, {{kPredictor, std::move(weights)}}};
    if (!around.has_parts && !is_named_base)
      source.warnings.push_back(
          cat(path.string(), " is taken for a 4-step model. If it is a base model, put `base` in its name."));
    return source;
  }

  void export_model(const ModelSource& source, const ExportTarget& target) const override {
    export_pipeline(source, source.description.network.at("transformer"),
                    {kTextEncoderFolder, "tokenizer", "scheduler", kPipelineIndex}, target.staging);
  }

  void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
              const FetchOptions& fetch) const override {
    const auto options = settings.section<NetworkOptions>("model");
    const Json& preset = settings.get("model.preset");
    Architecture architecture =
        preset.is_string() ? preset_architecture(preset, options)
                           : Architecture::read({description.network.at("transformer"), "model.path"});
    Json& text = description.text_encoder;
    if (preset.is_string()) {
      description.network["is_distilled"] = false;
      text =
          new_text_encoder(settings, {{"tokens", kPromptLength}, {"path", published_pipeline(architecture)}});
    }
    adopt_text_keys(text, options.text_encoder, options.text_tokens, kPromptLength);
    const auto width = [&] { return PromptEncoder(text_pipeline(text["path"], fetch)).width(); };
    architecture.text_width = pretrained_text_width(text, settings, width).value_or(architecture.text_width);
    architecture.channels = latent_channels;
    description.network["transformer"] = architecture.to_config();
    if (options.distilled && *options.distilled != description.network["is_distilled"])
      set_distilled(description, *options.distilled);
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder) const override {
    return std::make_unique<Flux2Model>(description, compute, std::move(autoencoder));
  }
};

}  // namespace

const Family& family() {
  static const Flux2Family instance;
  return instance;
}

}  // namespace calotype::flux2
