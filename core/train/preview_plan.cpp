#include "core/train/preview_plan.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/layout/reference.h"
#include "core/train/text_states.h"

namespace calotype {

PreviewPlan::PreviewPlan(const Settings& settings, const Model& model, const TrainingMethod& method,
                         const ExampleMaker& examples, std::vector<Notice>& notices)
    : config_(settings.section<PreviewConfig>("preview")), model_(model), examples_(examples) {
  request = {.size = model.description().size,
             .seed = config_.seed,
             .options = settings.values_of("sample"),
             .frames = config_.frames.value_or(model.description().frames)};
  if (const int64_t stride = model.autoencoder().frame_stride();
      config_.frames && (*config_.frames - 1) % stride != 0) {
    settings.refuse("preview.frames", cat("must be one more than a multiple of ", stride, ", such as ",
                                          *config_.frames / stride * stride + 1));
  }
  if (config_.steps) request.options["steps"] = *config_.steps;
  if (model.reconstructs()) {
    choose_originals();
    return;
  }
  model.description().class_count > 0 ? choose_labels(settings) : choose_prompts(settings);
  model.check_request(request);
  columns = method.preview_columns();
  if (!method.teacher_prompt("")) return;

  teacher_request = request;
  teacher_request->by_teacher = true;
  for (std::string& prompt : teacher_request->prompts) prompt = method.teacher_prompt(prompt).value();
  for (const std::string& prompt : config_.prompts) {
    if (config_.every == 0 || !given_references_.empty() || views_.contains(prompt)) continue;
    notices.push_back(
        {Level::Warning,
         cat("The teacher draws no preview for '", printable(prompt),
             "', since no sample has that caption. preview.references can give it a picture.")});
  }
}

void PreviewPlan::choose_labels(const Settings& settings) {
  const int64_t classes = model_.description().class_count;
  if (!config_.labels.empty() && std::ranges::max(config_.labels) >= classes) {
    settings.refuse("preview.labels",
                    cat("must be from 0 to ", classes - 1, ", but holds ", std::ranges::max(config_.labels)));
  }
  for (int64_t index = 0; index < config_.count; ++index) {
    const int64_t spread = classes <= config_.count ? index % classes : index * classes / config_.count;
    request.labels.push_back(config_.labels.empty() ? spread : config_.labels[index % config_.labels.size()]);
  }
}

void PreviewPlan::choose_prompts(const Settings& settings) {
  const Views& views = examples_.views();
  const Dataset& dataset = views.dataset();
  for (std::string& prompt : config_.prompts) {
    if (prompt.find("[trigger]") != std::string::npos)
      prompt = with_trigger_word(prompt, dataset.config().trigger_word);
  }
  std::vector<std::string> prompts = config_.prompts;
  for (int64_t at = 0; at < dataset.size(); ++at) {
    const std::string caption = first_caption(dataset, at);
    const bool is_known = std::ranges::count(prompts, caption) > 0;
    const bool is_taken = !is_known && config_.prompts.empty() && std::ssize(prompts) < config_.count;
    if (is_taken) prompts.push_back(caption);
    if (is_known || is_taken) views_[caption] = at * views.per_sample();
  }
  for (size_t index = 0; index < std::max<size_t>(config_.count, prompts.size()); ++index)
    request.prompts.push_back(prompts[index % prompts.size()]);

  if (!config_.references.empty() && config_.references.size() != config_.prompts.size()) {
    settings.refuse("preview.references", cat("has ", counted(std::ssize(config_.references), "picture"),
                                              " for ", counted(std::ssize(config_.prompts), "prompt"),
                                              ". Give one for each of preview.prompts"));
  }
  try {
    for (const fs::path& file : config_.references) {
      const auto channels = static_cast<int>(model_.autoencoder().image_channels());
      if (request.frames > 0 && model_.first_frame() == FirstFrame::Never)
        throw InputError("this model does not start from pictures. Remove it.");
      given_references_.push_back(request.frames > 0 ? read_still(file, channels)
                                                     : read_reference(file, views.unit(), channels));
    }
  } catch (const InputError& error) {
    settings.refuse("preview.references", cat("cannot be used: ", error.what()));
  }
}

/// Held-out samples if there are any, evenly spread. A clip that is too short holds its last frame.
void PreviewPlan::choose_originals() {
  const Views& views = examples_.views();
  const Dataset& dataset = views.dataset();
  const bool holds_out = dataset.held_out_count() > 0;
  std::vector<int64_t> samples;
  for (int64_t at = 0; at < dataset.size(); ++at) {
    if (dataset.sample(at).held_out == holds_out) samples.push_back(at);
  }
  const int64_t count = std::min<int64_t>(config_.count, std::ssize(samples));
  for (int64_t index = 0; index < count; ++index) {
    const int64_t at = samples[index * std::ssize(samples) / count];
    Clip clip = render_frames(views, {static_cast<View>(at * views.per_sample())},
                              static_cast<int>(model_.autoencoder().image_channels()));
    for (Image& frame : clip) frame = cropped_to_size(frame);
    clip.resize(std::max<int64_t>(1, request.frames), Image(clip.back()));
    request.originals.push_back(std::move(clip));
    request.prompts.push_back(printable(dataset.name(at)));
  }
  request.shows_originals = true;
}

void PreviewPlan::open_other_model(const Settings& settings, const Families& families,
                                   const FetchOptions& fetch) {
  if (config_.model.empty()) return;
  try {
    FetchOptions predictor_only = fetch;
    predictor_only.components = {"transformer", "transformer_2"};
    const ModelSource source = open_model(config_.model, WhichWeights::Best, families, predictor_only);
    const ModelDescription& own = model_.description();
    if (source.description.family != own.family || !source.description.lora.is_null())
      throw InputError(cat("it must be a whole model of the family ", own.family, "."));
    ModelDescription description = own;
    description.network = source.description.network;
    const Compute compute = {model_.compute().device, model_.compute().dtype};
    other_model_ = families.named(own.family)
                       .build(description, compute,
                              std::static_pointer_cast<Autoencoder>(model_.part(kAutoencoder).module));
    for (const Part& part : other_model_->trained_parts()) {
      if (!source.weights.contains(part.role))
        throw InputError(cat("it has no ", part.role, " like that of model.path."));
      const StoredTensors& stored = source.weights.at(part.role);
      other_model_->load_frozen(part.role, stored, compute.dtype,
                                {stored_dtype(stored), WeightStorage::Place::File}, {}, source.path.string());
    }
    other_model_->apply_loras_of(model_);
    if (teacher_request) throw InputError("a method with a teacher draws with its own model. Remove it.");
    if (TextStates* states = other_model_->text_states())
      states->keep_in(examples_.views().dataset().cache_folder());
    request.options.update(source.description.sample);
    if (config_.steps) request.options["steps"] = *config_.steps;
    other_model_->check_request(request);
  } catch (const InputError& error) {
    settings.refuse("preview.model", cat("cannot be used: ", error.what()));
  }
}

Image PreviewPlan::cropped_to_size(const Image& picture) const {
  const Size size = {static_cast<int>(request.size.width), static_cast<int>(request.size.height)};
  return apply_framing(picture, bucket_framing(size_of(picture), size), 0.5);
}

/// The given pictures. Without any, a model that needs one gets the first frame of a sample with that
/// caption, or else of any sample.
void PreviewPlan::prepare_first_frames() {
  if (given_references_.empty() && model_.first_frame() != FirstFrame::Required) return;
  const Views& views = examples_.views();
  const auto channels = static_cast<int>(model_.autoencoder().image_channels());
  for (size_t index = 0; index < request.prompts.size(); ++index) {
    const auto view = views_.find(request.prompts[index]);
    const Image picture =
        !given_references_.empty()
            ? given_references_[index % given_references_.size()]
            : render_shot(views,
                          {view != views_.end() ? view->second : static_cast<View>(index % views.count())},
                          channels)
                  .colour;
    request.references.push_back(model_.encode_pictures({cropped_to_size(picture)}, request));
  }
}

void PreviewPlan::prepare() {
  if (model_.reconstructs()) return;
  if (request.frames > 0) {
    prepare_first_frames();
    return;
  }
  const Autoencoder& autoencoder = model_.autoencoder();
  const auto latent_of = [&](const Image& picture) { return autoencoder.latent_of(to_tensor(picture)); };
  request.references.resize(request.prompts.size());
  if (teacher_request) teacher_request->references.resize(request.prompts.size());
  for (size_t index = 0; index < request.prompts.size(); ++index) {
    std::optional<Image> shown;
    if (!given_references_.empty()) {
      shown = given_references_[index % given_references_.size()];
      if (!teacher_request) request.references[index] = {latent_of(*shown)};
    } else if (const auto view = views_.find(request.prompts[index]); view != views_.end()) {
      std::vector<LostFile> lost;  // they are reported when training comes to them
      for (const Example& example :
           examples_.make_batch({&view->second, 1}, std::nullopt, 0, lost).examples) {
        request.references[index] = example.references;
        if (teacher_request)
          shown =
              render_shot(examples_.views(), {view->second}, static_cast<int>(autoencoder.image_channels()))
                  .colour;
      }
    }
    if (!teacher_request || !shown) continue;
    // A teacher copies, so its picture is cropped to the preview's size.
    teacher_request->references[index] = {latent_of(cropped_to_size(*shown))};
  }
}

void PreviewPlan::show_subjects_of(PreviewPlan&& other) {
  other.request.options = request.options;
  request = std::move(other.request);
  teacher_request = std::move(other.teacher_request);
  config_ = std::move(other.config_);
  given_references_ = std::move(other.given_references_);
  views_ = std::move(other.views_);
}

std::vector<std::string> PreviewPlan::prompts() const {
  std::vector<std::string> all = request.prompts;
  if (teacher_request)
    all.insert(all.end(), teacher_request->prompts.begin(), teacher_request->prompts.end());
  return all;
}

}  // namespace calotype
