#include "core/train/job.h"

#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/config/yaml_text.h"
#include "core/data/summary.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/train/text_states.h"

namespace calotype {
namespace {

/// The settings in which ranks must not differ. Paths may: what they lead to is compared instead.
Json common_settings(const Settings& settings) {
  const std::set<std::string> own = {"train.name", "train.gpus", "train.threads", "data.workers",
                                     "parallel.ranks"};
  Json common;
  for (const Field& field : settings.schema().fields) {
    if (field.type != FieldType::Path && field.type != FieldType::Record && !own.contains(field.key))
      common[field.key] = settings.get(field.key);
  }
  return common;
}

/// A download shows, and can be stopped, as the reading of the data does.
FetchOptions downloads_shown_by(const ReportProgress& progress) {
  if (!progress) return {};
  const auto shown = std::make_shared<TaskProgress>(TaskProgress{"Asking the hub"});
  return {.on_progress =
              [=](const FetchProgress& file) {
                constexpr uint64_t kMegabyte = 1'000'000;
                *shown = {cat("Downloading ", file.file, " (MB)"),
                          static_cast<int64_t>(file.done / kMegabyte),
                          static_cast<int64_t>(file.total / kMegabyte)};
                if (shown->total > 0) progress(*shown);
              },
          .cancelled =
              [=] {
                if (shown->total == 0 || shown->done < shown->total) progress(*shown);  // throws to stop
                return false;
              }};
}

}  // namespace

Job::Job(Settings requested, const Families& families, const std::optional<RunFolder>& run,
         const DatasetReading& reading, std::shared_ptr<World> world)
    : settings(std::move(requested)),
      compute(start_compute(settings, std::move(world))),
      sharding(settings, compute.world->place()) {
  compute.world->share_examples(sharding.sequence_ranks());
  if (run) checkpoints = newest_intact_checkpoint(*run);
  resumption_ = Resumption::read(checkpoints.intact, *compute.world);
  if (resumption_) adopt_sampler_defaults(resumption_->description);
  if (checkpoints.intact) compare_settings(families.catalog);
  // One rank of each machine goes first, and the others find what it has read and fetched in the caches.
  const bool goes_first = compute.world->place().local_rank == 0;
  if (goes_first) prepare(families, reading);
  compute.world->wait_for_all();
  if (!goes_first) prepare(families, reading);
  check_ranks_agree();
}

void Job::prepare(const Families& families, const DatasetReading& reading) {
  dataset = std::make_unique<Dataset>(settings, reading);
  const FetchOptions fetch = downloads_shown_by(reading.progress);
  start.emplace(settings, families, resumption_ ? &resumption_->description : nullptr, fetch, notices);
  build_model(families, fetch);
  method_ = model->make_method(
      settings,
      {fetch, dataset->cache_folder(), [&](const std::string& role) { return sharding.piece_of(role, {}); },
       [&](const std::string& text) { notices.push_back({Level::Warning, text}); },
       [&](const std::string& name) {
         FetchOptions predictor_only = fetch;
         predictor_only.components = {"transformer"};
         return open_model(name, WhichWeights::Best, families, predictor_only);
       },
       resumption_.has_value()});
  freeze_as_asked();
  sharding.check_roles(*model, settings);
  start->check(*model, families, fetch);
  examples = std::make_unique<ExampleMaker>(*views, model->autoencoder(), method_->pixels_per_token(),
                                            settings.get("train.seed"));
  examples->want_references(model->takes_references());
  examples->want_openings(method_->wants_openings());
  if (LatentCache* cache = examples->cache()) cache->want_rounds(method_->latent_rounds());
  if (model->part(kAutoencoder).policy.trained) examples->want_levels_only();
  if (dataset->referenced_count() > 0 && !model->takes_references())
    notices.push_back(
        {Level::Warning, "Some samples have reference pictures, which this model does not use."});
  plan = std::make_unique<BatchPlan>(*views, settings);
  for (const std::string& warning : data_warnings(*views)) notices.push_back({Level::Warning, warning});
  previews.emplace(settings, *model, *method_, *examples, notices);
  plan_prompts();
  previews->open_other_model(settings, families, fetch);
  if (resumption_) restore_progress();
  plan_length();
}

void Job::freeze_as_asked() {
  for (const std::string& pattern : settings.section<ModelConfig>("model").freeze) {
    std::vector<std::string> roles;
    for (const Part& part : model->trained_parts()) roles.push_back(part.role);
    if (model->freeze(pattern) == 0) {
      settings.refuse("model.freeze", cat("holds '", printable(pattern),
                                          "', which matches nothing that is trained. Start it with one of ",
                                          join(roles, ", ")));
    }
    if (model->trained_parts().empty())
      settings.refuse("model.freeze", "leaves nothing to train. Freeze less");
  }
  if (model->part(kAutoencoder).policy.is_base)
    settings.refuse("model.freeze",
                    "freezes all of the autoencoder, which is also to be trained. Ask for one of the two");
}

void Job::check_ranks_agree() const {
  const Json own = {
      {"settings", common_settings(settings)},
      {"data", dataset->fingerprint()},
      {"network",
       {model->description().network,
        model->description().lora.is_null() ? Json() : model->description().lora["fingerprint"],
        model->description().teacher.is_null() ? Json() : model->description().teacher["fingerprint"]}}};
  const Json first = world().leaders(own);
  for (const auto& [key, value] : own["settings"].items()) {
    if (const Json theirs = first["settings"].value(key, Json()); theirs != value) {
      settings.refuse(key, cat("is ", to_json_text(value), " here, but ", to_json_text(theirs),
                               " for rank 0. Set it alike on every machine"));
    }
  }
  if (own["data"] != first["data"])
    settings.refuse("data.path",
                    "holds other samples here than for rank 0. Give every machine the same dataset");
  if (own["network"] != first["network"])
    settings.refuse("model.path",
                    "gives another network here than for rank 0. Give every machine the same models");
  world().wait_for_all();
}

void Job::compare_settings(const Catalog& catalog) {
  changes = changes_between(load_config(checkpoints.intact->config_file(), {}, catalog), settings);
  std::vector<Problem> refused;
  for (const SettingChange& change : changes) {
    if (!change.fixed) continue;
    refused.push_back(settings.problem(
        change.key,
        cat("cannot change within a run (", change.text(), "). Put it back, or train in a new folder; ",
            "model.path can name this run to start from its weights")));
  }
  throw_problems(refused);
}

/// Only its files say whether a model that reads text is a few-step one.
void Job::adopt_sampler_defaults(const ModelDescription& description) {
  if (description.class_count > 0 || settings.get("model.path").is_null()) return;
  for (const auto& [name, value] : description.sample.items()) {
    if (settings.schema().find("sample." + name) != nullptr) settings.set_default("sample." + name, value);
  }
}

void Job::plan_prompts() {
  TextStates* states = model->text_states();
  if (states == nullptr) return;
  if (dataset->cache_folder().empty()) throw InputError(kCacheInsideDataset);
  states->keep_in(dataset->cache_folder());
  std::vector<std::string> captions = examples->captions();
  captions.emplace_back();
  std::set<std::string> distinct;
  for (const auto& some : {method_->prompts_for(captions), previews->prompts()})
    distinct.insert(some.begin(), some.end());
  prompts.assign(distinct.begin(), distinct.end());
}

void Job::describe_model(ModelDescription& description, const Families& families,
                         const Autoencoder& autoencoder, const FetchOptions& fetch) {
  const FamilySpec& family = *families.catalog.find(settings.get("model.family"));
  const bool has_classes = family.has_classes ? family.has_classes(settings) : !family.reads_text;
  if (!resumption_) {
    description.family = settings.get("model.family");
    // A frozen model keeps its table of classes.
    if (description.lora.is_null()) description.class_count = has_classes ? dataset->class_count() : 0;
    families.named(description.family).design(description, settings, autoencoder.latent_channels(), fetch);
    adopt_sampler_defaults(description);
  }
  description.sample = settings.values_of("sample");
  if (!has_classes) {
    int64_t bare = 0;
    for (int64_t sample = 0; sample < dataset->size(); ++sample)
      bare += first_caption(*dataset, sample).empty() ? 1 : 0;
    if (bare > 0 && !description.text_encoder.is_null()) {
      notices.push_back(
          {Level::Warning, cat("Training ", counted(bare, "sample"),
                               " with an empty prompt. Add captions, or set data.trigger_word.")});
    }
    return;
  }
  if (dataset->class_count() > description.class_count) {
    settings.refuse(
        "data.path",
        cat("has ", counted(dataset->class_count(), "class"), ", but the model has ", description.class_count,
            ". Train all of it in a new folder, starting from this one with model.path"));
  }
  if (!dataset->class_names().empty() || !resumption_) description.class_names = dataset->class_names();
}

void Job::build_model(const Families& families, const FetchOptions& fetch) {
  ModelDescription description = resumption_ ? resumption_->description : start->description();
  dataset->follow_classes(description.class_names);
  if (!resumption_) {
    if (description.autoencoder.is_null())
      description.autoencoder =
          PixelAutoencoder::description(dataset->channels(), settings.get("model.pixel_patch"));
    description.autoencoder =
        chosen_autoencoder(description.autoencoder, settings, dataset->channels(), fetch);
  }
  std::shared_ptr<Autoencoder> autoencoder;
  try {
    autoencoder = load_autoencoder(description.autoencoder, {compute.device}, fetch);
  } catch (const InputError& error) {
    settings.refuse("model.autoencoder",
                    cat("cannot be used: ", error.what(), " With `pixels`, training needs none."));
  }
  if (dataset->config().frames && autoencoder->frame_stride() == 0)
    settings.refuse("model.autoencoder", "takes only pictures. Choose one for clips, or `pixels`");
  const Json chosen = description.autoencoder;
  describe_model(description, families, *autoencoder, fetch);
  if (description.autoencoder != chosen)
    autoencoder = load_autoencoder(description.autoencoder, {compute.device}, fetch);
  model = families.named(description.family).build(description, compute, autoencoder);
  if (!description.lora.is_null()) {
    try {
      model->adapt(lora_options(description));
    } catch (const InputError& error) {
      settings.refuse("lora.targets", cat("cannot be used: ", error.what()));
    }
    model->apply_loras_of(*model);
  }
  views = std::make_unique<Views>(*dataset, model->size_multiple(), settings, autoencoder->frame_stride());
  model->set_default_size(views->typical_size());
  if (views->typical_frames() > 0)
    model->set_default_clip(views->typical_frames(), dataset->config().frame_rate);
  if (settings.get("data.resolution").get<int64_t>() % model->size_multiple() != 0) {
    const PictureSize size = model->description().size;
    notices.push_back(
        {Level::Warning, cat("data.resolution is not a multiple of ", model->size_multiple(),
                             ", so pictures are trained at ", size.width, "x", size.height, ".")});
  }
  if (dataset->channels() > model->autoencoder().image_channels()) {
    settings.refuse("data.path",
                    cat("has pictures of ", counted(dataset->channels(), "channel"), ", but the model takes ",
                        model->autoencoder().image_channels(), ". Use other data, or a new model"));
  }
}

void Job::restore_progress() {
  progress = resumption_->progress;
  progress.cursor = plan->restore(resumption_->data);
  if (plan->dataset_changed_since(resumption_->data)) {
    notices.push_back({Level::Warning,
                       "The dataset has changed since the checkpoint. This epoch ends with those of its "
                       "samples that remain, and new ones join from the next."});
  }
}

void Job::plan_length() {
  const auto config = settings.section<TrainConfig>("train");
  total_steps = config.steps.value_or(0);
  if (config.epochs) {
    // Counted from where the data stands, which stays right if the batch size or the dataset has changed.
    total_steps = progress.step + plan->steps_until(progress.cursor, *config.epochs);
    if (progress.step == 0) total_steps = std::max<int64_t>(total_steps, 1);
  }
  if (total_steps < progress.step) {
    settings.refuse(config.epochs ? "train.epochs" : "train.steps",
                    cat("ends the run at step ", total_steps, ", but it has reached step ", progress.step,
                        ". Raise it, or train in a new folder"));
  }
}

ModelInput Job::input() const {
  const Autoencoder& autoencoder = model->autoencoder();
  return {model->size_multiple(), autoencoder.frame_stride(), static_cast<int>(autoencoder.image_channels()),
          model->description().class_count == 0};
}

void Job::load() {
  start->load(*model, sharding);
  started_from = start->origin();
  start.reset();
  world().wait_for_all();  // NCCL is less patient with a rank that is still loading
  sharding.spread(*model, compute);
  learner =
      std::make_unique<Learner>(*model, std::move(method_), settings.section<OptimizerConfig>("optimizer"),
                                settings.section<EmaConfig>("ema"));
  if (!std::exchange(resumption_, {})) return;
  for (const std::string& role :
       learner->restore(checkpoints.intact ? checkpoints.intact->path() : fs::path()))
    notices.push_back(
        {Level::Warning, cat("The checkpoint has no ", role, ", so it starts again from the student.")});
}

}  // namespace calotype
