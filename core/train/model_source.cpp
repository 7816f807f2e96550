#include "core/train/model_source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/encoders/dc_ae.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/hub/model_files.h"
#include "core/run/checkpoint_index.h"

namespace calotype {
namespace {

ModelSource open_checkpoint(const CheckpointFolder& checkpoint, WhichWeights which) {
  ModelSource source{checkpoint.path(), ModelDescription::read(checkpoint.model_file())};
  const std::vector<std::string> roles = checkpoint.roles();
  for (const std::string& role : roles) {
    if (role.ends_with(averaged_role(""))) continue;
    const bool has_average = std::ranges::count(roles, averaged_role(role)) > 0;
    if (which == WhichWeights::Averaged && role == kPredictor && !has_average) {
      throw InputError(checkpoint.path().string() +
                       " has no averaged weights, as ema.enabled was off. Use --weights live.");
    }
    const bool use_average = has_average && which != WhichWeights::Live;
    source.weights[role] =
        read_safetensors(checkpoint.weights_file(use_average ? averaged_role(role) : role)).tensors;
  }
  return source;
}

}  // namespace

ModelSource open_model(const fs::path& path_or_name, WhichWeights which, const Families& families,
                       FetchOptions fetch) {
  fetch.parts = {"vae"};
  const fs::path path = path_or_name.is_absolute() ? path_or_name : model_files(path_or_name, fetch);
  const std::string family = families.catalog.identify(path);
  if (const RunFolder run(path); run.is_run()) {
    const CheckpointSearch search = newest_intact_checkpoint(run, CheckpointFolder::Scope::Weights);
    ModelSource source = open_checkpoint(search.intact.value(), which);
    for (const DamagedCheckpoint& damaged : search.damaged) {
      source.warnings.push_back(cat(damaged.text(), " Using ", source.path.filename().string(), " instead."));
    }
    return source;
  }
  if (const CheckpointFolder checkpoint(path); checkpoint.is_checkpoint()) {
    if (const auto damage = checkpoint.find_damage(CheckpointFolder::Scope::Weights)) {
      throw InputError(cat(path.string(), " is damaged: ", *damage, ". Choose another checkpoint."));
    }
    return open_checkpoint(checkpoint, which);
  }
  return families.named(family).open_published(path);
}

Json chosen_autoencoder(Json description, const Settings& settings, int64_t image_channels) {
  const auto config = settings.section<ModelConfig>("model");
  const bool changes_patch =
      settings.was_given("model.pixel_patch") && config.autoencoder.empty() && !description.contains("path");
  if (config.autoencoder == kPixels || changes_patch)
    return PixelAutoencoder::description(image_channels, config.pixel_patch);
  if (!config.autoencoder.empty()) description = DcAe::description(config.autoencoder);
  if (!config.tile_size || !description.contains("path")) return description;
  // An overlap of an eighth, as published: 448 for 512.
  constexpr int64_t kTileUnit = 256;
  if (*config.tile_size % kTileUnit != 0)
    settings.refuse("model.tile_size", cat("must be a multiple of ", kTileUnit, ", such as 512"));
  return DcAe::description(description["path"], Tiling{*config.tile_size, *config.tile_size / 8 * 7});
}

std::unique_ptr<Model> load_model(const ModelSource& source, const Compute& compute, const Families& families,
                                  const FetchOptions& fetch) {
  std::unique_ptr<Model> model =
      families.named(source.description.family)
          .build(source.description, compute,
                 load_autoencoder(source.description.autoencoder, {compute.device}, fetch));
  for (const Part& part : model->trained_parts()) {
    load_weights(*part.module, source.weights.at(part.role), part.policy.placement, source.path.string());
  }
  return model;
}

}  // namespace calotype
