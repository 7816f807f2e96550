#include "core/train/lora_export.h"

#include "core/base/text.h"
#include "core/encoders/pixel_autoencoder.h"

namespace calotype {
namespace {

/// The model without storage, but for its adapter.
std::unique_ptr<Model> with_adapter_only(const ModelSource& source, const Families& families) {
  std::unique_ptr<Model> model = families.named(source.description.family)
                                     .build(source.description, {}, std::make_shared<PixelAutoencoder>(1, 1));
  model->adapt(lora_options(source.description));
  load_weights(*model->adapter(), source.weights.at(kLora), {}, source.path.string());
  return model;
}

}  // namespace

void export_lora(const ModelSource& source, const Families& families, const std::string& format,
                 const fs::path& file, const std::string& title) {
  const std::map<std::string, LoraDialect> dialects = {{"diffusers", LoraDialect::Diffusers},
                                                       {"peft", LoraDialect::Peft},
                                                       {"kohya", LoraDialect::Kohya},
                                                       {"comfyui", LoraDialect::ComfyUi}};
  const std::unique_ptr<Model> model = with_adapter_only(source, families);
  const PictureSize size = source.description.size;
  write_lora(file, *model->adapter(), dialects.at(format), model->native_layers(),
             {{"modelspec.sai_model_spec", "1.0.1"},
              {"modelspec.architecture", model->architecture_name() + "/lora"},
              {"modelspec.implementation", format},
              {"modelspec.title", title},
              {"modelspec.date", format_local_time(unix_time(), "%F")},
              {"modelspec.resolution", cat(size.width, "x", size.height)}});
}

std::string lora_file_name(const std::string& format) {
  return format == "peft" ? kPeftLoraFile : format == "diffusers" ? kDiffusersLoraFile : "lora.safetensors";
}

ModelSource merged_model(const ModelSource& source, const Families& families, const FetchOptions& fetch) {
  ModelSource merged = open_base(source.description, families, fetch);
  merged.description = source.description;
  merged.description.lora = nullptr;
  const std::unique_ptr<Model> model = with_adapter_only(source, families);
  Module& predictor = *model->part(kPredictor).module;
  StoredTensors& weights = merged.weights.at(kPredictor);
  const auto layers = linear_layers(predictor);
  for (const auto& [name, update] : model->adapter()->layers())
    layers.at(name)->weight().value = load_tensor(weights.at(name + ".weight"));
  model->adapter()->merge_into(predictor);
  for (const auto& [name, update] : model->adapter()->layers())
    weights[name + ".weight"] = store_tensor(std::exchange(layers.at(name)->weight().value, {}));
  return merged;
}

}  // namespace calotype
