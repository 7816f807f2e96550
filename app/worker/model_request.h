#pragma once

#include "core/hub/model_files.h"
#include "core/launch/worker_request.h"
#include "core/train/model_source.h"

namespace calotype {

/// The MODEL of a command, with the weights that --weights asks for.
ModelSource open_requested_model(const WorkerRequest& request);

/// The `sample` section and the device, as the flags change the model's own defaults. Throws InputError.
Settings requested_settings(const ModelDescription& description, const WorkerRequest& request);

/// The MODEL of a command, loaded as its flags say.
struct RequestedModel {
  explicit RequestedModel(const WorkerRequest& request);
  RequestedModel(const WorkerRequest& request, ModelSource opened);

  /// The size, the seed and the sampler's options; what to draw is left to the command. `size` replaces the
  /// model's own.
  SampleRequest sample_request(const WorkerRequest& request, std::optional<PictureSize> size = {}) const;

  /// Takes the sampler's options and the LoRAs' strength from another request for the same model.
  void retune(const WorkerRequest& request);

  ModelSource source;
  Settings settings;  ///< of the `sample` section and the device, with the model's own defaults
  std::unique_ptr<Model> model;

  struct AddedLora {
    std::shared_ptr<const LoraAdapter> adapter;
    double strength;  ///< before --lora-strength
    std::string role;
  };
  std::vector<AddedLora> added_loras;
};

/// Makes the folder that a flag names before any work, so that no sampling is lost to a bad path.
void prepare_folder(const fs::path& folder, const std::string& flag);

/// A value of --lora-strength. Throws InputError.
double parse_lora_strength(const std::string& typed);

}  // namespace calotype
