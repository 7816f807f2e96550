#include "core/train/model.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/nn/kept_panels.h"

namespace calotype {

std::string ModelDescription::class_name(int64_t label) const {
  return label < std::ssize(class_names) ? class_names[label] : cat("Class ", label);
}

Json* ModelDescription::pretrained_encoder(const std::string& role) {
  Json* encoder = role == kAutoencoder ? &autoencoder : role == kTextEncoder ? &text_encoder : nullptr;
  return encoder != nullptr && encoder->contains("path") ? encoder : nullptr;
}

Json ModelDescription::to_json() const {
  Json json = {{"family", family},           {"network", network},
               {"autoencoder", autoencoder}, {"class_count", class_count},
               {"class_names", class_names}, {"width", size.width},
               {"height", size.height},      {"sample", sample}};
  if (!text_encoder.is_null()) json["text_encoder"] = text_encoder;
  if (!lora.is_null()) json["lora"] = lora;
  if (!base.is_null()) json["base"] = base;
  if (frames > 0) json.update({{"frames", frames}, {"frame_rate", frame_rate}});
  if (!teacher.is_null()) json["teacher"] = teacher;
  return json;
}

ModelDescription ModelDescription::from_json(const Json& json) {
  return {json.at("family"),
          json.at("network"),
          json.at("autoencoder"),
          json.at("class_count"),
          json.at("class_names"),
          {json.at("width"), json.at("height")},
          json.at("sample"),
          json.value("text_encoder", Json()),
          json.value("lora", Json()),
          json.value("base", Json()),
          json.value("frames", int64_t{0}),
          json.value("frame_rate", 0.0),
          json.value("teacher", Json())};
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

void Model::set_default_clip(int64_t frames, double rate) {
  description_.frames = frames;
  description_.frame_rate = rate;
}

void Model::forget_replaced_encoders() {
  for (const Part& part : trained_parts()) {
    if (Json* encoder = description_.pretrained_encoder(part.role)) encoder->erase("weights");
  }
}

std::vector<std::string> Model::adapted_roles() const {
  return description_.lora.contains("parts") ? description_.lora["parts"].get<std::vector<std::string>>()
                                             : std::vector{kPredictor};
}

void Model::adapt(const LoraOptions& options) {
  freeze();
  // With its alpha, a checkpoint's file is read at the right strength on its own.
  const Json header = {{"transformer.lora_alpha", options.alpha}, {"transformer.r", options.rank}};
  const std::vector<std::string> roles = adapted_roles();
  for (const auto& [name, role] : experts()) {
    if (std::ranges::count(roles, role) == 0) continue;
    TextMap metadata = {{"lora_adapter_metadata", to_json_text(header)}};
    if (!name.empty()) metadata[kExpertKey] = name;
    add_part(lora_role(role), std::make_shared<LoraAdapter>(*part(role).module, options),
             {.trained = true, .placement = {compute_.device, at::kFloat}, .metadata = metadata});
  }
}

void Model::add_follower(const std::string& role, const LoraOptions& options) {
  PartPolicy policy = part(kLora).policy;
  policy.trained = false;
  policy.follows = kLora;
  add_part(role, std::make_shared<LoraAdapter>(*part(kPredictor).module, options), policy);
}

void Model::apply_lora(const std::shared_ptr<const LoraAdapter>& adapter, double strength,
                       const std::string& role) {
  compute_.adapters = compute_.adapters.with(adapter, *part(role).module, strength);
}

void Model::apply_loras_of(const Model& owner, double strength) {
  for (const std::string& role : owner.adapted_roles()) {
    if (!has_part(role)) throw InputError(cat("it has no ", role, " like the one that the LoRA is for."));
    apply_lora(owner.adapter(lora_role(role)), strength, role);
  }
}

std::string Model::role_for_lora(const fs::path& file, const std::string& fallback) const {
  const std::string recorded = lora_expert(file);
  for (const auto& [name, role] : experts()) {
    if (!name.empty() && name == recorded) return role;
  }
  return fallback;
}

Tensors Model::encode_pictures(const std::vector<Image>& pictures, const SampleRequest& /*request*/) const {
  Tensors latents(pictures.size());
  std::ranges::transform(pictures, latents.begin(),
                         [&](const Image& picture) { return autoencoder_->latent_of(to_tensor(picture)); });
  return latents;
}

std::shared_ptr<LoraAdapter> Model::adapter(const std::string& role) const {
  return std::dynamic_pointer_cast<LoraAdapter>(part(role).module);
}

std::vector<Image> Model::decode(const Tensor& latents) const {
  std::vector<Image> images;
  for (Clip& clip : decode_clips(latents.dim() == 5 ? latents.narrow(2, 0, 1) : latents))
    images.push_back(std::move(clip[0]));
  return images;
}

std::vector<Clip> Model::decode_clips(const Tensor& latents) const {
  constexpr int64_t kPixelsAtOnce = int64_t{512} * 512;
  constexpr double kHalfLevel = 1.0 / 255;
  const at::NoGradGuard no_gradients;
  const int64_t pixels = latents[0][0].numel() * autoencoder_->compression() * autoencoder_->compression();
  std::vector<Clip> clips;
  for (const Tensor& few : latents.split(std::max<int64_t>(1, kPixelsAtOnce / pixels))) {
    const Tensor decoded = autoencoder_->decode(few);
    // As their authors have it, pictures are truncated to levels and clips are rounded.
    for (const Tensor& frames : (decoded.dim() == 5 ? decoded : decoded.unsqueeze(2)).unbind()) {
      Clip& clip = clips.emplace_back();
      for (const Tensor& frame : frames.unbind(1))
        clip.push_back(to_image(to_levels(decoded.dim() == 5 ? frame + kHalfLevel : frame)));
    }
  }
  return clips;
}

Tensor Model::draw(const SampleRequest& request, const SampleObserver& observer) const {
  // Fresh memory costs as much as packing about ten times. A split model was split to save memory.
  constexpr int kFewestStepsToKeep = 12;
  const bool keeps =
      request.options.contains("steps") && request.options["steps"] >= kFewestStepsToKeep && !is_split();
  const fused::KeptPanels kept(keeps ? fused::KeptPanels::kMostBytes : 0);
  return sample(request, observer);
}

}  // namespace calotype
