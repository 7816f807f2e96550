#include "app/worker/model_request.h"

#include <iostream>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/config/loader.h"
#include "core/config/values.h"
#include "core/families/registry.h"
#include "core/run/run_folder.h"

namespace calotype {
namespace {

constexpr int64_t kLargestSide = 16384;

WhichWeights weights_asked_for(const WorkerRequest& request) {
  if (!request.has("weights")) return WhichWeights::Best;
  return request.get("weights") == "ema" ? WhichWeights::Averaged : WhichWeights::Live;
}

void apply_sampler_option(Settings& settings, const std::string& assignment) {
  auto [name, value] = split_assignment(assignment);
  if (name.starts_with("sample.")) name = name.substr(name.find('.') + 1);
  if (settings.schema().find("sample." + name) == nullptr) {
    std::vector<std::string> names;
    for (const Field* field : settings.schema().fields_of("sample")) names.push_back(field->name());
    const auto near = closest_match(name, names);
    throw InputError(cat("--set: unknown sampler option '", printable(name), "'. ",
                         near ? cat("Did you mean '", *near, "'? ") : "", "This model has ",
                         join(names, ", "), "."));
  }
  apply_argument(settings, "sample." + name, value, "--set");
}

Settings settings_for(const ModelDescription& description, const WorkerRequest& request) {
  const Catalog& catalog = all_families().catalog;
  Settings settings(make_schema(catalog, *catalog.find(description.family)), "the model's defaults");
  for (const auto& [name, value] : description.sample.items()) {
    if (settings.schema().find("sample." + name) != nullptr) settings.set_default("sample." + name, value);
  }
  for (const std::string& assignment : request.all("set")) apply_sampler_option(settings, assignment);
  for (const std::string key :
       {"sample.steps", "sample.guidance", "train.precision", "train.device", "train.gpus", "train.threads",
        "model.autoencoder", "model.tile_size", "memory.frozen_weights"}) {
    std::string flag = key.substr(key.find('.') + 1);
    std::ranges::replace(flag, '_', '-');
    try {
      if (const auto value = request.find(flag)) apply_argument(settings, key, *value, "--" + flag);
    } catch (const InputError& error) {
      const std::string message = error.what();
      throw InputError(cat("--", flag, message.substr(message.find(key) + key.size())));
    }
  }
  return settings;
}

double lora_strength(const WorkerRequest& request) {
  return parse_lora_strength(request.find("lora-strength").value_or("1"));
}

/// FILE or FILE:STRENGTH
std::pair<std::string, double> lora_and_strength(const std::string& typed) {
  const size_t colon = typed.rfind(':');
  const auto strength = colon == std::string::npos || fs::exists(typed)
                            ? std::nullopt
                            : number_in<double>(typed.substr(colon + 1));
  return strength ? std::pair(typed.substr(0, colon), *strength) : std::pair(typed, 1.0);
}

void add_lora(RequestedModel& requested, const std::string& typed, bool is_for_second) {
  const Model& model = *requested.model;
  if (is_for_second && model.experts().size() < 2)
    throw InputError("This model has no second expert. Use --lora in place of --lora-2.");
  const auto [name, strength] = lora_and_strength(typed);
  const std::vector<fs::path> files = lora_paths(name, all_families(), terminal_downloads());
  if (files.size() > (is_for_second ? 1 : model.experts().size()))
    throw InputError(
        cat(name, " has a LoRA for each of two experts. Give it with --lora to a model that has both."));
  for (const fs::path& file : files) {
    const std::string role = is_for_second ? model.experts()[1].role : model.role_for_lora(file, kPredictor);
    if (model.role_for_lora(file, role) != role)
      std::cerr << cat("warning: ", file.string(), " was trained for the expert '", lora_expert(file),
                       "', but --lora-2 gives it to the other.\n");
    requested.added_loras.push_back(
        {read_lora(file, *model.part(role).module, model.native_layers(), model.compute().device), strength,
         role});
  }
}

void apply_loras(const RequestedModel& requested, double scale) {
  Model& model = *requested.model;
  model.remove_loras();
  if (!requested.source.description.lora.is_null()) model.apply_loras_of(model, scale);
  for (const auto& [adapter, strength, role] : requested.added_loras)
    model.apply_lora(adapter, strength * scale, role);
}

void check_has_lora(const WorkerRequest& request, const ModelDescription& description) {
  if (request.has("lora-strength") && description.lora.is_null() && !request.has("lora") &&
      !request.has("lora-2"))
    throw InputError("--lora-strength needs a LoRA: a run that trained one, or --lora.");
}

int64_t clip_length(const WorkerRequest& request, const Model& model) {
  const int64_t usual = model.description().frames;
  if (!request.has("frames") && !request.has("frame-rate")) return usual;
  if (usual == 0)
    throw InputError("This model draws pictures, not clips. Leave out --frames and --frame-rate.");
  const int64_t asked = request.has("frames") ? std::stoll(request.get("frames")) : usual;
  const int64_t stride = model.autoencoder().frame_stride();
  const int64_t frames = asked / stride * stride + (stride > 1 ? 1 : 0);
  if (frames != asked)
    std::cerr << cat("warning: --frames becomes ", frames, ", one more than a multiple of ", stride, ".\n");
  return frames;
}

int64_t picture_side(const WorkerRequest& request, const std::string& flag, int64_t fallback,
                     int64_t multiple) {
  if (!request.has(flag)) return fallback;
  const int64_t asked = std::stoll(request.get(flag));
  if (asked < multiple || asked > kLargestSide) {
    throw InputError(cat("--", flag, " must be from ", multiple, " to ", kLargestSide,
                         " for this model, but is ", asked, "."));
  }
  const int64_t side = asked / multiple * multiple;
  if (side != asked)
    std::cerr << cat("warning: --", flag, " is rounded down to ", side, ", a multiple of ", multiple, ".\n");
  return side;
}

}  // namespace

ModelSource open_requested_model(const WorkerRequest& request) {
  const std::string typed = request.get("model");
  const fs::path path = find_model(typed);
  const bool is_hub_name = !fs::exists(path) && looks_like_hub_name(typed);
  ModelSource source = open_model(is_hub_name ? fs::path(typed) : path, weights_asked_for(request),
                                  all_families(), terminal_downloads());
  for (const std::string& warning : source.warnings) std::cerr << "warning: " << warning << "\n";
  return source;
}

Settings requested_settings(const ModelDescription& description, const WorkerRequest& request) {
  return settings_for(description, request);
}

RequestedModel::RequestedModel(const WorkerRequest& request)
    : RequestedModel(request, open_requested_model(request)) {}

RequestedModel::RequestedModel(const WorkerRequest& request, ModelSource opened)
    : source(std::move(opened)), settings(settings_for(source.description, request)) {
  Json& autoencoder = source.description.autoencoder;
  autoencoder =
      chosen_autoencoder(autoencoder, settings, autoencoder.value("channels", 3), terminal_downloads());
  if (const auto pipeline = request.find("text-encoder")) {
    Json& own = source.description.text_encoder;
    if (!own.contains("path"))
      throw InputError("This model has no pretrained text encoder to replace. Leave out --text-encoder.");
    own["path"] = *pipeline;
    own.erase("weights");
  }
  const LoadOptions options = {{settings.get("memory.frozen_weights"), request.has("stream-blocks")},
                               lora_strength(request)};
  check_has_lora(request, source.description);
  model = load_model(source, start_compute(settings), all_families(), terminal_downloads(), options);
  for (const std::string& typed : request.all("lora")) add_lora(*this, typed, false);
  for (const std::string& typed : request.all("lora-2")) add_lora(*this, typed, true);
  apply_loras(*this, options.lora_strength);
  if (request.has("frame-rate"))
    model->set_default_clip(source.description.frames, std::stod(request.get("frame-rate")));
  if (model->latent_channels() != model->autoencoder().latent_channels()) {
    throw InputError(cat("The model works on latents of ", model->latent_channels(),
                         " channels, but its autoencoder has ", model->autoencoder().latent_channels(),
                         ". Name the right one with --autoencoder."));
  }
  if (!request.has("image")) model->autoencoder().unload_encoder();
}

void RequestedModel::retune(const WorkerRequest& request) {
  check_has_lora(request, source.description);
  const Settings asked = settings_for(source.description, request);
  apply_loras(*this, lora_strength(request));
  for (const Field* field : asked.schema().fields_of("sample"))
    settings.resolve(field->key, asked.get(field->key));
}

SampleRequest RequestedModel::sample_request(const WorkerRequest& request,
                                             std::optional<PictureSize> size) const {
  const PictureSize usual = size.value_or(model->description().size);
  SampleRequest sample{.size = {picture_side(request, "width", usual.width, model->size_multiple()),
                                picture_side(request, "height", usual.height, model->size_multiple())},
                       .seed = std::stoll(request.find("seed").value_or("0")),
                       .options = settings.values_of("sample"),
                       .frames = clip_length(request, *model)};
  model->check_request(sample);
  for (const std::string& warning : model->warnings_for(sample)) std::cerr << "warning: " << warning << "\n";
  return sample;
}

void prepare_folder(const fs::path& folder, const std::string& flag) {
  try {
    create_folders(folder);
    const StagedFolder trial(folder / "trial");  // permissions do not tell all
  } catch (const IoError& error) {
    throw InputError(cat(flag, ": ", error.what(), ". Choose another place."));
  }
}

double parse_lora_strength(const std::string& typed) {
  if (const auto strength = number_in<double>(typed)) return *strength;
  throw InputError(cat("--lora-strength must be a number, such as 0.8, but is '", printable(typed), "'."));
}

}  // namespace calotype
