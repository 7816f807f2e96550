#include "app/cli/fetched_models.h"

#include <algorithm>
#include <iostream>

#include "core/base/text.h"
#include "core/config/family_spec.h"
#include "core/remote/mirror.h"

namespace calotype {
namespace {

/// A mirror has only the checkpoints that were fetched.
CheckpointFolder newest_fetched(const RunFolder& mirror) {
  const RunStatus status = read_status(mirror);
  const std::string fetch = cat("`calotype fetch ", shell_quoted(mirror.path().string()), "`");
  const std::string& host = status.remote->hosts.front();
  if (!status.remote->fetched_step)
    throw InputError(cat("the checkpoints are on ", host, ". ", fetch, " copies the newest."));
  if (status.checkpoint_step > status.remote->fetched_step) {
    std::cerr << "warning: using step " << *status.remote->fetched_step << ". " << fetch << " copies step "
              << *status.checkpoint_step << " from " << host << ".\n";
  }
  return checkpoint_at(mirror, *status.remote->fetched_step);
}

/// A fetch copies the checkpoint alone, which names its base and its encoders by the host's paths.
void check_parts_are_here(const Command& command, const CheckpointFolder& checkpoint,
                          const std::string& host) {
  const bool exports = command.name() == "export";
  if (exports && std::ranges::count(kLoraFormats, lower_ascii(command.get("--format"))) > 0) return;
  const Json model = Json::parse(read_file(checkpoint.model_file()), nullptr, false);
  const bool is_lora = model.contains("lora") && model["lora"].is_object();
  const auto check = [&](const char* place, const char* part) {
    const Json::json_pointer key(place);
    if (!model.contains(key) || !model[key].is_string()) return;  // the worker reports damage
    const fs::path path = model[key].get<std::string>();
    if (std::error_code unreadable; !path.is_absolute() || fs::exists(path, unreadable)) return;
    throw InputError(cat("this checkpoint needs its ", part, ", which is on ", host,
                         " and is not fetched with it. Copy ", printable(path.string()), " from ", host,
                         " to the same path here, or put a link there to a copy that you have.",
                         is_lora ? " Exporting the LoRA alone needs neither." : ""));
  };
  check("/lora/base", "base model");
  check("/base/base", "base model");
  if (exports) return;
  if (!command.has("--autoencoder")) check("/autoencoder/path", "autoencoder");
  if (!command.has("--text-encoder")) check("/text_encoder/path", "text encoder");
}

}  // namespace

void check_models_are_here(const Command& command) {
  for (const std::string& typed : command.all("MODEL")) {
    const RunFolder named(find_model(typed));
    const CheckpointFolder checkpoint =
        is_mirror(named) ? newest_fetched(named) : CheckpointFolder(named.path());
    const RunFolder run(checkpoint.path().parent_path().parent_path());
    if (is_mirror(run) && fs::is_regular_file(checkpoint.model_file()))
      check_parts_are_here(command, checkpoint, MirrorLink::read(run).hosts.front());
  }
}

}  // namespace calotype
