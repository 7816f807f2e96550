#include "core/compare/contender.h"

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/hub/model_files.h"
#include "core/run/run_origin.h"
#include "core/run/status.h"

namespace calotype {
namespace {

constexpr size_t kOpeningOfLog = 1 << 16;

std::string fingerprint_of(const ModelDescription& description, uint64_t weights) {
  Json described = description.to_json();
  // A trained or replaced encoder is opened from a file that the description names.
  for (const char* encoder : {"autoencoder", "text_encoder"}) {
    if (!described.contains(encoder) || !described[encoder].contains("weights")) continue;
    Json& file = described[encoder]["weights"]["file"];
    if (const fs::path path = file.get<std::string>(); fs::is_regular_file(path)) file = hash_file(path);
  }
  return to_hex(hash_bytes(to_json_text(described), weights));
}

std::string name_of_model(const fs::path& path) {
  const CheckpointFolder checkpoint(path);
  if (!checkpoint.is_checkpoint()) {
    const std::string portable = portable_name(path);
    return fs::path(portable.substr(0, portable.find('@'))).filename();
  }
  const std::optional<RunFolder> run = run_of_checkpoint(path);
  if (!run) return path.filename();
  const std::string name = read_status(*run).name;
  return cat(name.empty() ? run->path().filename().string() : name, ", step ",
             format_count(checkpoint.step()));
}

/// A `model.path` that names a run meant its newest checkpoint at the time. Of an older run, only the log
/// remembers which.
fs::path checkpoint_started_from(const fs::path& model, const std::optional<RunFolder>& run) {
  if (!run) return model;
  if (const auto origin = RunOrigin::read(*run); origin && !origin->model.empty()) return origin->model;
  if (!RunFolder(model).is_run() || !fs::is_regular_file(run->log_file())) return model;
  const std::string log = File(run->log_file(), O_RDONLY).read_at(0, kOpeningOfLog);
  const std::string stem = (RunFolder(model).checkpoints() / "step-").string();
  const size_t found = log.find(stem);
  if (found == std::string::npos) return model;
  return log.substr(found, log.find_first_not_of("0123456789", found + stem.size()) - found);
}

/// The files are removed at once, and live on while they are mapped.
ModelSource initial_model(const fs::path& path, const ModelDescription& description, int64_t seed,
                          const Families& families, const FetchOptions& fetch, const fs::path& scratch) {
  const StagedFolder files(scratch / "initial");
  const std::unique_ptr<Model> model =
      families.named(description.family)
          .build(description, Compute{}, load_autoencoder(description.autoencoder, {at::kCPU}, fetch));
  ModelSource source{path, description};
  for (const Part& part : model->trained_parts()) {
    const fs::path file = files.path() / (part.role + ".safetensors");
    initialize_weights(*part.module, seed, {});
    save_tensors(file, weights_of(*part.module));
    part.module->unload();
    source.weights[part.role] = read_safetensors(file).tensors;
  }
  return source;
}

Contender base_of_lora(const Contender& trained, const Families& families, const FetchOptions& fetch) {
  Contender base = {.path = trained.description.lora.at("base").get<std::string>(),
                    .description = trained.description};
  base.description.lora = nullptr;
  base.fingerprint =
      fingerprint_of(base.description, hash_bytes(trained.description.lora.at("fingerprint").dump()));
  base.open = [adapted = trained.description, plain = base.description, families, fetch] {
    ModelSource source = open_base(adapted, families, fetch);
    source.description = plain;
    return source;
  };
  return base;
}

Contender start_of_run(const Contender& trained, const Families& families, const FetchOptions& fetch,
                       const fs::path& scratch) {
  const CheckpointFolder checkpoint(trained.path);
  const std::optional<RunFolder> run = run_of_checkpoint(trained.path);
  if (run && checkpoint_at(*run, 0).is_checkpoint()) {
    return contender_of(open_model(checkpoint_at(*run, 0).path(), WhichWeights::Live, families, fetch),
                        WhichWeights::Live);
  }
  const Settings settings = load_config(checkpoint.config_file(), {}, families.catalog);
  const auto config = settings.section<ModelConfig>("model");
  if (!config.path.empty()) {
    ModelSource source =
        open_model(checkpoint_started_from(config.path, run), WhichWeights::Best, families, fetch);
    if (!config.weights.empty()) replace_from(source, config.weights, config.weights_part, families, fetch);
    source.description.size = trained.description.size;
    if (source.description.frames > 0 && trained.description.frames > 0) {
      source.description.frames = trained.description.frames;
      source.description.frame_rate = trained.description.frame_rate;
    }
    // A student's sampler is not its teacher's.
    if (source.description.network == trained.description.network)
      source.description.sample = trained.description.sample;
    return contender_of(source, WhichWeights::Best);
  }
  // As stored, it names none of the checkpoint's own files.
  const ModelDescription description = ModelDescription::read(checkpoint.model_file());
  const int64_t seed = settings.get("train.seed");
  const fs::path path = run ? run->path() : trained.path;
  const auto made = std::make_shared<std::optional<ModelSource>>();
  return {.path = path,
          .description = description,
          .fingerprint = fingerprint_of(description, hash_bytes(cat("initial ", seed))),
          .open = [=] {
            if (!*made) *made = initial_model(path, description, seed, families, fetch, scratch);
            return **made;
          }};
}

}  // namespace

std::optional<RunFolder> run_of_checkpoint(const fs::path& checkpoint) {
  const RunFolder run(checkpoint.parent_path().parent_path());
  return run.is_run() && run.checkpoints() == checkpoint.parent_path() ? std::optional(run) : std::nullopt;
}

Contender contender_of(const ModelSource& source, WhichWeights which) {
  std::string weights;
  uint64_t stored = 0;
  if (const CheckpointFolder checkpoint(source.path); checkpoint.is_checkpoint()) {
    const bool has_average = std::ranges::any_of(source.trained_roles, [&](const std::string& role) {
      return fs::exists(checkpoint.weights_file(averaged_role(role)));
    });
    weights = has_average && which != WhichWeights::Live ? "ema" : "live";
    stored = hash_bytes(weights, hash_file(checkpoint.manifest_file()));  // which has every file's checksum
  } else {
    for (const auto& [role, tensors] : source.weights)
      stored = hash_stored(tensors, hash_bytes(role, stored));
  }
  Contender contender = {.name = name_of_model(source.path),
                         .path = source.path,
                         .description = source.description,
                         .fingerprint = fingerprint_of(source.description, stored),
                         .open = [source] { return source; }};
  contender.weights = weights;
  return contender;
}

Contender base_of(const Contender& trained, const Families& families, const FetchOptions& fetch,
                  const fs::path& scratch) {
  try {
    Contender base = trained.is_lora() ? base_of_lora(trained, families, fetch)
                                       : start_of_run(trained, families, fetch, scratch);
    base.name = "Base";
    base.is_base = true;
    base.weights.clear();
    return base;
  } catch (const InputError& error) {
    throw InputError(cat("--base: the model that ", printable(trained.name), " started from cannot be used: ",
                         error.what(), " If it has moved, give it as the first MODEL instead."));
  }
}

}  // namespace calotype
