#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/sana/layouts.h"
#include "core/families/sana/model.h"
#include "core/families/shared/text_parts.h"
#include "core/train/pipeline_folder.h"

namespace calotype::sana {
namespace {

void convert_to_sprint_teacher(Architecture& architecture) {
  architecture.has_qk_norm = true;
  architecture.time_scale = kUnitTimeScale;
}

Architecture preset_architecture(const Settings& settings, const NetworkOptions& options) {
  const Json& preset = settings.get("model.preset");
  const int64_t resolution = settings.get("data.resolution");
  const auto sized = [&](int64_t width, int64_t depth, int64_t cross_heads, int64_t pixels_per_token) {
    return Architecture{.text_width = width,
                        .width = width,
                        .depth = depth,
                        .heads = width / kHeadSize,
                        .cross_heads = cross_heads,
                        .sample_size = std::max<int64_t>(1, resolution / pixels_per_token)};
  };
  if (preset == "0.6B") return sized(1152, 28, 16, 32);
  if (preset != kTinyPreset) {
    Architecture large = sized(2240, preset == "1.6B" ? 20 : 60, 20, 32);
    large.has_qk_norm = preset == "4.8B";
    return large;
  }
  const int64_t width = options.width.value_or(128);
  Architecture tiny =
      sized(width, options.depth.value_or(4), width / kHeadSize, settings.get("model.pixel_patch"));
  tiny.interpolation_scale = 1;  // with few blocks, the convolutions alone say little of where a token is
  convert_to_sprint_teacher(tiny);
  return tiny;
}

/// Returns the width of its states, unless it is the built-in one.
std::optional<int64_t> design_text_encoder(Json& text, const Settings& settings, const FetchOptions& fetch) {
  const auto options = settings.section<NetworkOptions>("model");
  if (settings.get("model.preset").is_string())
    text = new_text_encoder(settings, {{"tokens", kPromptLength}, {"path", kUsualPipeline}});
  Json asked = Json::object();
  adopt_text_keys(asked, options.text_encoder, options.text_tokens, kPromptLength);
  text.update(asked);  // the instruction and the cap stay with another encoder
  if (!text.contains("path")) {
    for (const char* key : {"model.instruction_file", "model.softcap"}) {
      if (!settings.get(key).is_null())
        settings.refuse(key, "applies only to Gemma. Remove it, or set model.text_encoder");
    }
    return std::nullopt;
  }
  if (options.softcap) text["softcap"] = *options.softcap;
  const char* key = "model.text_encoder";
  try {
    const PromptEncoder encoder(text_pipeline(text["path"], fetch));
    key = "model.instruction_file";
    text["instruction"] = options.instruction_file.empty() ? text.value("instruction", "")
                                                           : read_instruction(options.instruction_file);
    encoder.check({text["instruction"], text["tokens"]});
    return encoder.width();
  } catch (const InputError& error) {
    settings.refuse(key, cat("cannot be used: ", error.what()));
  }
}

void design_student(ModelDescription& description, Architecture& architecture, const Settings& settings) {
  const auto options = settings.section<SprintOptions>("method");
  if (!options.teacher.empty()) description.teacher = nullptr;
  if (const auto flaw = flaw_as_teacher(architecture); flaw && !architecture.embeds_guidance)
    settings.refuse("model.path", *flaw);
  architecture = architecture.as_student();
  std::vector<double> scales = options.guidance_scales;
  std::ranges::sort(scales);
  description.sample.update({{"steps", 2}, {"guidance", scales[scales.size() / 2]}});
}

class SanaFamily : public Family {
 public:
  ModelSource open_published(const fs::path& path) const override { return open_pipeline(path); }

  void export_model(const ModelSource& source, const ExportTarget& target) const override {
    write_pipeline(source, target);
  }

  void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
              const FetchOptions& fetch) const override {
    const auto options = settings.section<NetworkOptions>("model");
    Architecture architecture = settings.get("model.preset").is_string()
                                    ? preset_architecture(settings, options)
                                    : architecture_of(description);
    architecture.channels = latent_channels;
    architecture.text_width =
        design_text_encoder(description.text_encoder, settings, fetch).value_or(architecture.text_width);
    if (settings.get("method.name") == kSprint) {
      design_student(description, architecture, settings);
    } else if (architecture.embeds_guidance) {
      settings.refuse("model.path",
                      "is a Sprint student, which flow training would undo. Train its teacher, or go on with "
                      "method.name: sprint");
    } else if (options.sprint_teacher) {
      if (!description.lora.is_null())
        settings.refuse("model.sprint_teacher",
                        "changes the network, which a LoRA leaves as it is. Remove the `lora` section");
      convert_to_sprint_teacher(architecture);
    }
    description.network["transformer"] = architecture.to_config();
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder) const override {
    return std::make_unique<SanaModel>(description, compute, std::move(autoencoder));
  }
};

}  // namespace

const Family& family() {
  static const SanaFamily instance;
  return instance;
}

}  // namespace calotype::sana
