#include "core/train/model.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {

std::string ModelDescription::class_name(int64_t label) const {
  return label < std::ssize(class_names) ? class_names[label] : cat("Class ", label);
}

Json ModelDescription::to_json() const {
  Json json = {{"family", family},           {"network", network},
               {"autoencoder", autoencoder}, {"class_count", class_count},
               {"class_names", class_names}, {"width", size.width},
               {"height", size.height},      {"sample", sample}};
  if (!text_encoder.is_null()) json["text_encoder"] = text_encoder;
  if (!lora.is_null()) json["lora"] = lora;
  if (!teacher.is_null()) json["teacher"] = teacher;
  return json;
}

ModelDescription ModelDescription::from_json(const Json& json) {
  return {json.at("family"),         json.at("network"),
          json.at("autoencoder"),    json.at("class_count"),
          json.at("class_names"),    {json.at("width"), json.at("height")},
          json.at("sample"),         json.value("text_encoder", Json()),
          json.value("lora", Json()), json.value("teacher", Json())};
}

ModelDescription ModelDescription::read(const fs::path& file) {
  const Json json = read_json_file(file);
  try {
    return from_json(json);
  } catch (const Json::exception& error) {
    throw InputError(cat(file.string(), " does not describe a model: ", error.what()));
  }
}

Model::Model(ModelDescription description, const Compute& compute, std::shared_ptr<Autoencoder> autoencoder)
    : description_(std::move(description)), compute_(compute), autoencoder_(std::move(autoencoder)) {
  add_part(kAutoencoder, autoencoder_, {.trained = false, .placement = {compute.device, at::kFloat}});
}

void Model::adapt(const LoraOptions& options) {
  freeze();
  // With its alpha, a checkpoint's file is read at the right strength on its own.
  const Json header = {{"transformer.lora_alpha", options.alpha}, {"transformer.r", options.rank}};
  add_part(kLora, std::make_shared<LoraAdapter>(*part(kPredictor).module, options),
           {.trained = true,
            .placement = {compute_.device, at::kFloat},
            .metadata = {{"lora_adapter_metadata", to_json_text(header)}}});
}

void Model::add_follower(const std::string& role, const LoraOptions& options) {
  PartPolicy policy = part(kLora).policy;
  policy.trained = false;
  policy.follows = kLora;
  add_part(role, std::make_shared<LoraAdapter>(*part(kPredictor).module, options), policy);
}

void Model::apply_lora(const std::shared_ptr<const LoraAdapter>& adapter, double strength) {
  compute_.adapters = compute_.adapters.with(adapter, *part(kPredictor).module, strength);
}

std::shared_ptr<LoraAdapter> Model::adapter(const std::string& role) const {
  return std::dynamic_pointer_cast<LoraAdapter>(part(role).module);
}

std::vector<Image> Model::decode(const Tensor& latents) const {
  constexpr int64_t kPixelsAtOnce = int64_t{512} * 512;
  const at::NoGradGuard no_gradients;
  const int64_t pixels =
      latents.size(2) * latents.size(3) * autoencoder_->compression() * autoencoder_->compression();
  std::vector<Image> images;
  for (const Tensor& few : latents.split(std::max<int64_t>(1, kPixelsAtOnce / pixels))) {
    for (const Tensor& levels : to_levels(autoencoder_->decode(few)).unbind())
      images.push_back(to_image(levels));
  }
  return images;
}

}  // namespace calotype
