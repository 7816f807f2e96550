#include "core/train/model_source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/run/checkpoint_index.h"

namespace calotype {
namespace {

/// A pretrained encoder is opened from its description, which can name tensors to use in place of its own.
/// False for other parts.
bool note_replacement(ModelDescription& description, const std::string& role, const std::string& file,
                      const std::string& prefix) {
  Json* encoder = description.pretrained_encoder(role);
  if (encoder != nullptr) (*encoder)["weights"] = {{"file", file}, {"prefix", prefix}};
  return encoder != nullptr;
}

/// An export of several adapters has each in a subfolder.
std::vector<fs::path> exported_loras(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry.depth() > 0) entry.disable_recursion_pending();
    if (entry->path().extension() != ".safetensors") continue;
    if (entry.depth() == 0) return {path};
    if (!lora_expert(*entry).empty()) files.push_back(*entry);
  }
  return files.empty() ? std::vector{path} : files;
}

ModelSource open_checkpoint(const CheckpointFolder& checkpoint, WhichWeights which, const Families& families,
                            const FetchOptions& fetch) {
  ModelSource source{checkpoint.path(), ModelDescription::read(checkpoint.model_file())};
  const std::vector<std::string> roles = checkpoint.roles();
  const auto is_average = [](const std::string& role) { return role.ends_with(averaged_role("")); };
  if (which == WhichWeights::Averaged && std::ranges::none_of(roles, is_average)) {
    throw InputError(checkpoint.path().string() +
                     " has no averaged weights, as ema.enabled was off. Use --weights live.");
  }
  for (const std::string& role : roles) {
    if (is_average(role)) continue;
    const bool use_average =
        which != WhichWeights::Live && std::ranges::count(roles, averaged_role(role)) > 0;
    const fs::path file = checkpoint.weights_file(use_average ? averaged_role(role) : role);
    source.trained_roles.push_back(role);
    if (!note_replacement(source.description, role, file, ""))
      source.weights[role] = read_safetensors(file).tensors;
  }
  if (!source.description.base.is_null()) {
    source.weights.merge(open_base(source.description, families, fetch).weights);
    source.description.base = nullptr;
  }
  return source;
}

}  // namespace

ModelSource open_model(const fs::path& path_or_name, WhichWeights which, const Families& families,
                       FetchOptions fetch) {
  fetch.parts = families.catalog.hub_parts();
  const fs::path path = path_or_name.is_absolute() ? path_or_name : model_files(path_or_name, fetch);
  const std::string family = families.catalog.identify(path);
  if (const RunFolder run(path); run.is_run()) {
    const CheckpointSearch search = newest_intact_checkpoint(run, CheckpointFolder::Scope::Weights);
    ModelSource source = open_checkpoint(search.intact.value(), which, families, fetch);
    for (const DamagedCheckpoint& damaged : search.damaged) {
      source.warnings.push_back(cat(damaged.text(), " Using ", source.path.filename().string(), " instead."));
    }
    return source;
  }
  if (const CheckpointFolder checkpoint(path); checkpoint.is_checkpoint()) {
    if (const auto damage = checkpoint.find_damage(CheckpointFolder::Scope::Weights)) {
      throw InputError(cat(path.string(), " is damaged: ", *damage, ". Choose another checkpoint."));
    }
    return open_checkpoint(checkpoint, which, families, fetch);
  }
  return families.named(family).open_published(path);
}

Json chosen_autoencoder(Json description, const Settings& settings, int64_t image_channels,
                        const FetchOptions& fetch) {
  const auto config = settings.section<ModelConfig>("model");
  const bool changes_patch = settings.was_given("model.pixel_patch") && config.autoencoder.empty() &&
                             description.at("type") == "pixels";
  if (config.autoencoder == kPixels || changes_patch)
    return PixelAutoencoder::description(image_channels, config.pixel_patch);
  try {
    if (!config.autoencoder.empty()) description = describe_autoencoder(config.autoencoder, fetch);
  } catch (const InputError& error) {
    settings.refuse("model.autoencoder",
                    cat("cannot be used: ", error.what(), " With `pixels`, training needs none."));
  }
  if (!config.tile_size || !description.contains("path")) return description;
  // An overlap of an eighth, as published: 448 for 512.
  constexpr int64_t kTileUnit = 256;
  if (*config.tile_size % kTileUnit != 0)
    settings.refuse("model.tile_size", cat("must be a multiple of ", kTileUnit, ", such as 512"));
  description.update({{"tile_size", *config.tile_size}, {"tile_stride", *config.tile_size / 8 * 7}});
  return description;
}

Replacement replace_from(ModelSource& source, const std::string& file, const std::string& flat_target,
                         const Families& families, const FetchOptions& fetch) {
  const Family& family = families.named(source.description.family);
  const fs::path path = model_files(file, fetch);
  StoredTensors tensors = read_weights(path);
  // Other trainers hold one expert at a time, and call whichever it is the predictor.
  if (flat_target != kPredictor && flat_target.starts_with(kPredictor) &&
      tensors_under(tensors, flat_target + ".").empty()) {
    StoredTensors bare = tensors_under(tensors, kPredictor + ".");
    std::erase_if(tensors, [](const auto& tensor) { return tensor.first.starts_with(kPredictor + "."); });
    tensors.merge(bare);
  }
  PartWeights parts = source.weights;
  parts.merge(family.encoder_weights(source.description, fetch));
  Replacement outcome = replace_weights(
      parts, tensors, flat_target,
      [&](const std::string& role, const StoredTensors& given) { return family.own_names(role, given); });
  for (const std::string& role : outcome.roles) {
    if (!note_replacement(
            source.description, role, path,
            role == flat_target && tensors_under(tensors, role + ".").empty() ? "" : role + "."))
      source.weights[role] = parts.at(role);
  }
  source.replaced = {{"file", portable_name(path)}, {"part", flat_target}};
  return outcome;
}

Json base_reference(const ModelSource& base) {
  uint64_t fingerprint = 0;
  for (const auto& [role, weights] : base.weights) fingerprint = hash_stored(weights, fingerprint);
  Json reference = {{"base", portable_name(base.path)}, {"fingerprint", to_hex(fingerprint)}};
  if (!base.replaced.is_null()) reference["replaced"] = base.replaced;
  return reference;
}

ModelSource open_base(const ModelDescription& description, const Families& families,
                      const FetchOptions& fetch) {
  const bool is_lora = !description.lora.is_null();
  const Json& reference = is_lora ? description.lora : description.base;
  const std::string name = reference.at("base");
  try {
    ModelSource base = open_model(name, WhichWeights::Best, families, fetch);
    if (reference.contains("replaced"))
      replace_from(base, reference["replaced"].at("file"), reference["replaced"].at("part"), families, fetch);
    if (base_reference(base)["fingerprint"] != reference.at("fingerprint"))
      throw InputError("its weights are not the same any more.");
    return base;
  } catch (const InputError& error) {
    throw InputError(cat(is_lora ? "This LoRA was trained on " : "This model's frozen parts are those of ",
                         name, ", which cannot be used: ", error.what(), " Put that model back",
                         is_lora ? ", or export the LoRA and give it to another with --lora." : "."));
  }
}

LoraOptions lora_options(const ModelDescription& description) {
  return {description.lora.at("targets"), description.lora.at("rank"), description.lora.at("alpha")};
}

std::vector<fs::path> lora_paths(const std::string& typed, const Families& families,
                                 const FetchOptions& fetch) {
  const fs::path path = model_files(typed, fetch);
  if (!RunFolder(path).is_run() && !CheckpointFolder(path).is_checkpoint()) return exported_loras(path);
  const ModelSource source = open_model(path, WhichWeights::Best, families);
  if (source.description.lora.is_null()) throw InputError(path.string() + " is a whole model, not a LoRA.");
  const CheckpointFolder checkpoint(source.path);
  std::vector<fs::path> files;
  for (const std::string& role : source.trained_roles) {
    const fs::path averaged = checkpoint.weights_file(averaged_role(role));
    if (role.starts_with(kLora))
      files.push_back(fs::exists(averaged) ? averaged : checkpoint.weights_file(role));
  }
  return files;
}

WeightStorage storage_for(const MemoryConfig& memory, const StoredTensors& stored) {
  const std::map<std::string, at::ScalarType> dtypes = {{"auto", stored_dtype(stored)},
                                                        {"bf16", at::kBFloat16},
                                                        {"int8", at::kChar},
                                                        {"fp8", at::kFloat8_e4m3fn}};
  return {dtypes.at(memory.frozen_weights),
          memory.stream_blocks ? WeightStorage::Place::Host : WeightStorage::Place::Device};
}

std::unique_ptr<Model> load_model(const ModelSource& source, const Compute& compute, const Families& families,
                                  const FetchOptions& fetch, const LoadOptions& options) {
  const ModelDescription& description = source.description;
  const bool is_adapted = !description.lora.is_null();
  const ModelSource base = is_adapted ? open_base(description, families, fetch) : source;
  std::unique_ptr<Model> model =
      families.named(description.family)
          .build(description, compute, load_autoencoder(description.autoencoder, {compute.device}, fetch));
  for (const Part& part : model->trained_parts()) {
    if (!base.weights.contains(part.role))
      throw InputError(cat(base.path.string(), " lacks the weights of its ", part.role, "."));
    const StoredTensors& stored = base.weights.at(part.role);
    model->load_frozen(part.role, stored, compute.dtype, storage_for(options.memory, stored), {},
                       base.path.string());
  }
  if (is_adapted) {
    model->adapt(lora_options(description));
    for (const Part& part : model->trained_parts())
      load_weights(*part.module, source.weights.at(part.role), {compute.device}, source.path.string());
    model->apply_loras_of(*model, options.lora_strength);
  }
  return model;
}

}  // namespace calotype
