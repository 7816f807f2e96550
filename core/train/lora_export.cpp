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
  for (const Part& part : model->trained_parts())
    load_weights(*part.module, source.weights.at(part.role), {}, source.path.string());
  return model;
}

std::string lora_file_name(const std::string& format) {
  return format == "peft" ? kPeftLoraFile : format == "diffusers" ? kDiffusersLoraFile : "lora.safetensors";
}

}  // namespace

std::vector<fs::path> export_lora(const ModelSource& source, const Families& families,
                                  const std::string& format, const fs::path& folder,
                                  const std::string& title) {
  const std::map<std::string, LoraDialect> dialects = {{"diffusers", LoraDialect::Diffusers},
                                                       {"peft", LoraDialect::Peft},
                                                       {"kohya", LoraDialect::Kohya},
                                                       {"comfyui", LoraDialect::ComfyUi}};
  const std::unique_ptr<Model> model = with_adapter_only(source, families);
  const PictureSize size = source.description.size;
  TextMap metadata = {{"modelspec.sai_model_spec", "1.0.1"},
                      {"modelspec.architecture", model->architecture_name() + "/lora"},
                      {"modelspec.implementation", format},
                      {"modelspec.title", title},
                      {"modelspec.date", format_local_time(unix_time(), "%F")},
                      {"modelspec.resolution", cat(size.width, "x", size.height)}};
  std::vector<fs::path> files;
  for (const auto& [name, role] : model->experts()) {
    if (!model->has_part(lora_role(role))) continue;
    if (!name.empty()) metadata[kExpertKey] = name;
    files.push_back(fs::path(model->adapted_roles().size() > 1 ? name : "") / lora_file_name(format));
    create_folders((folder / files.back()).parent_path());
    write_lora(folder / files.back(), *model->adapter(lora_role(role)), dialects.at(format),
               model->native_layers(), metadata);
  }
  return files;
}

ModelSource merged_model(const ModelSource& source, const Families& families, const FetchOptions& fetch) {
  ModelSource merged = open_base(source.description, families, fetch);
  merged.description = source.description;
  merged.description.lora = nullptr;
  const std::unique_ptr<Model> model = with_adapter_only(source, families);
  merged.trained_roles = model->adapted_roles();
  for (const std::string& role : model->adapted_roles()) {
    Module& predictor = *model->part(role).module;
    const LoraAdapter& adapter = *model->adapter(lora_role(role));
    StoredTensors& weights = merged.weights.at(role);
    const auto layers = linear_layers(predictor);
    for (const auto& [name, update] : adapter.layers())
      layers.at(name)->weight().value = load_tensor(weights.at(name + ".weight"));
    adapter.merge_into(predictor);
    for (const auto& [name, update] : adapter.layers())
      weights[name + ".weight"] = store_tensor(std::exchange(layers.at(name)->weight().value, {}));
  }
  return merged;
}

}  // namespace calotype
