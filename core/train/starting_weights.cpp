#include "core/train/starting_weights.h"

#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/run/checkpoint_index.h"

namespace calotype {

StartingWeights::StartingWeights(const Settings& settings, const Families& families,
                                 const ModelDescription* resumed, const FetchOptions& fetch,
                                 std::vector<Notice>& notices)
    : settings_(settings), notices_(notices), is_resumed_(resumed != nullptr) {
  try {
    if (!is_resumed_) {
      open_path(families, fetch);
    } else if (!resumed->lora.is_null() || !resumed->base.is_null()) {
      base_ = open_base(*resumed, families, fetch);
    }
  } catch (const InputError& error) {
    settings.refuse("model.path", cat("cannot be used: ", error.what()));
  }
  if (!is_resumed_ && !settings.get("model.weights").is_null())
    replace_weights_of(base_ ? *base_ : *start_, families, fetch);
}

void StartingWeights::replace_weights_of(ModelSource& source, const Families& families,
                                         const FetchOptions& fetch) {
  const auto config = settings_.section<ModelConfig>("model");
  Replacement outcome;
  try {
    if (source.description.family.empty() || (base_ && start_))
      throw InputError("model.path must name a whole model. Remove one of the two.");
    outcome = replace_from(source, config.weights, config.weights_part, families, fetch);
    if (outcome.roles.empty() && outcome.unexpected.empty()) throw InputError("it holds no tensors.");
  } catch (const InputError& error) {
    settings_.refuse("model.weights", cat("cannot be used: ", error.what()));
  }
  replaced_roles_ = outcome.roles;
  if (outcome.is_exact()) return;
  const std::string lists = Mismatch{outcome.missing, outcome.unexpected}.text();
  if (config.strict_weights) {
    settings_.refuse("model.weights", cat("does not fit the model:\n", lists,
                                          "\nTo use the tensors that do, set model.strict_weights to false"));
  }
  notices_.push_back(
      {Level::Warning,
       cat("Some tensors of model.weights do not fit. The missing ones stay as in model.path:\n", lists)});
}

void StartingWeights::warn_of_need(const fs::path& checkpoint) {
  if (!CheckpointFolder(checkpoint).is_checkpoint() || std::exchange(has_warned_of_need_, true)) return;
  notices_.push_back({Level::Warning, cat(settings_.get("lora.rank").is_null() ? "This run" : "This LoRA",
                                          " will always need ", checkpoint.string(),
                                          ". If that run is to train on, which may remove it, first make a "
                                          "lasting copy with `calotype export --format folder`.")});
}

void StartingWeights::open_path(const Families& families, const FetchOptions& fetch) {
  const auto config = settings_.section<ModelConfig>("model");
  if (config.path.empty()) return;
  // With a preset to give the architecture, any weights will do.
  const bool is_foreign = !config.preset.empty() && config.path.is_absolute() &&
                          !RunFolder(config.path).is_run() &&
                          !CheckpointFolder(config.path).is_checkpoint() &&
                          !families.catalog.find(config.family)->recognises(config.path);
  start_ = is_foreign ? ModelSource{.path = config.path, .weights = {{kPredictor, read_weights(config.path)}}}
                      : open_model(config.path, WhichWeights::Best, families, fetch);
  origin_ = portable_name(start_->path);
  for (const std::string& warning : start_->warnings) notices_.push_back({Level::Warning, warning});
  if (!is_foreign && start_->description.family != config.family)
    throw InputError(
        cat("it is a model of the family ", start_->description.family, ". Set model.family to that."));

  const bool wants_lora = !settings_.get("lora.rank").is_null();
  if (start_->description.lora.is_null()) {
    if (!wants_lora) return;
    base_ = std::exchange(start_, std::nullopt);
    warn_of_need(base_->path);
  } else if (wants_lora) {
    base_ = open_base(start_->description, families, fetch);
  } else {
    throw InputError(
        "it is a LoRA. Set lora.rank to go on with it, or merge it with `calotype export --format folder`.");
  }
}

ModelDescription StartingWeights::description() const {
  if (!base_) return start_ ? start_->description : ModelDescription{};
  ModelDescription description = (start_ ? start_ : base_)->description;
  description.lora = base_reference(*base_);
  for (const std::string key : {"rank", "alpha", "targets"})
    description.lora[key] = settings_.get("lora." + key);
  return description;
}

const StoredTensors& StartingWeights::stored_base(const Part& part) const {
  return part.policy.weights.empty() ? base_->weights.at(part.role) : part.policy.weights;
}

WeightStorage StartingWeights::storage_of(const Part& part, const MemoryConfig& memory) const {
  return storage_for(memory, stored_base(part));
}

void StartingWeights::check(Model& model, const Families& families, const FetchOptions& fetch) {
  for (const Part& part : model.trained_parts()) {
    if (!is_resumed_ && (part.role == kAutoencoder || part.role == kTextEncoder))
      encoders_.merge(families.named(model.description().family).encoder_weights(model.description(), fetch));
    if (replaced_roles_ && !base_ && std::ranges::count(*replaced_roles_, part.role) == 0)
      notices_.push_back(
          {Level::Warning, cat("model.weights has no tensor for ", part.role, ", which is trained.")});
  }
  for (const Part& part : model.parts()) {
    if (!part.policy.is_base || !part.policy.weights.empty()) continue;
    if (!base_) {
      if (!start_)
        settings_.refuse("model.path",
                         cat("is missing, but ", part.role,
                             " is frozen and has no other weights. Set it, or train all parts"));
      base_ = start_;
      warn_of_need(base_->path);
      model.set_base(base_reference(*base_));
    }
    if (const Mismatch mismatch = compare_weights(*part.module, base_->weights[part.role]);
        !mismatch.empty()) {
      settings_.refuse("model.path",
                       cat("must stay as it is ",
                           model.description().lora.is_null() ? "where it is frozen" : "under a LoRA",
                           ", but these settings or classes change its ") +
                           part.role + ":\n" + mismatch.text() + "\nRemove the keys that change its shape");
    }
  }
  model.forget_replaced_encoders();
  if (!is_resumed_) {
    const ModelDescription& description = model.description();
    for (const Json* encoder : {&description.autoencoder, &description.text_encoder}) {
      if (encoder->contains("weights")) warn_of_need(fs::path((*encoder)["weights"]["file"]).parent_path());
      if (encoder->contains("path")) warn_of_need((*encoder)["path"].get<std::string>());
    }
    if (description.teacher.contains("base")) warn_of_need(description.teacher["base"].get<std::string>());
  }
  if (is_resumed_ || model.description().lora.is_null()) return;
  if (!settings_.get("lora.start").is_null()) {
    read_lora_start(model);
  } else if (start_) {
    for (const std::string key : {"rank", "alpha"}) {
      if (const Json& before = start_->description.lora[key]; before != settings_.get("lora." + key))
        settings_.refuse("lora." + key, cat("must be ", before, ", as in the LoRA that model.path names"));
    }
    for (const std::string& role : start_->trained_roles) {
      if (role.starts_with(kLora) && !model.has_part(role))
        notices_.push_back({Level::Warning, cat("This run leaves out ", role,
                                                " of model.path, whose expert it does not train.")});
    }
  }
}

/// B is rescaled, so that the adapter starts at the file's strength whatever our alpha.
void StartingWeights::read_lora_start(const Model& model) {
  const fs::path file = settings_.get("lora.start").get<std::string>();
  std::shared_ptr<LoraAdapter> given;
  std::string role;
  try {
    role = model.role_for_lora(file, model.adapted_roles().front());
    if (!model.has_part(lora_role(role)))
      throw InputError(cat("it is for the expert '", lora_expert(file), "', which this run does not train."));
    given = read_lora(file, *model.part(role).module, model.native_layers());
  } catch (const InputError& error) {
    settings_.refuse("lora.start", cat("cannot be used: ", error.what()));
  }
  const auto& own = model.adapter(lora_role(role))->layers();
  std::set<std::string> endings;
  for (const auto& [name, layer] : given->layers()) {
    const size_t number = name.find_first_of("0123456789");  // of its block, if it is in one
    const size_t dot =
        number == std::string::npos || name[number - 1] != '.' ? std::string::npos : name.find('.', number);
    endings.insert(name.substr(dot + 1));
  }
  for (const auto& [name, layer] : given->layers()) {
    if (!own.contains(name)) {
      settings_.refuse("lora.targets", cat("leaves out ", name, ", which lora.start adapts. Set it to [",
                                           join({endings.begin(), endings.end()}, ", "), "]"));
    }
    if (layer->rank() != own.at(name)->rank())
      settings_.refuse("lora.rank", cat("must be ", layer->rank(), ", as in lora.start"));
    layer->up().value = layer->up().value * (layer->scale() / own.at(name)->scale());
  }
  start_ = ModelSource{.path = file};
  if (model.adapted_roles().size() > 1)
    notices_.push_back({Level::Warning, cat("lora.start goes to ", lora_role(role),
                                            ". The other expert's LoRA starts anew.")});
  for (const auto& [name, tensor] : weights_of(*given))
    start_->weights[lora_role(role)][name] = store_tensor(tensor);
}

void StartingWeights::load(Model& model, const Sharding& sharding) const {
  for (const Part& part : model.parts()) {
    model.bring(part.role);
    Placement placement = part.policy.placement;
    placement.piece = sharding.piece_of(part.role, part.policy);
    if (part.policy.is_base) {
      model.load_frozen(part.role, stored_base(part), model.compute().dtype,
                        storage_of(part, settings_.section<MemoryConfig>("memory")), placement.piece,
                        base_ ? base_->path.string() : part.role);
    } else if (is_resumed_ && (part.policy.trained || !part.policy.follows.empty())) {
      allocate_weights(*part.module, placement);
    } else if (!part.policy.follows.empty()) {
      load_follower(part, model.part(part.policy.follows), placement);
    } else if (part.policy.trained) {
      load_trained(model, part, placement);
    }
  }
}

void StartingWeights::load_follower(const Part& part, const Part& followed,
                                    const Placement& placement) const {
  if (start_ && start_->weights.contains(part.role)) {
    load_fitting_weights(*part.module, start_->weights.at(part.role), placement);
  } else if (start_) {
    notices_.push_back({Level::Warning, cat(start_->path.string(), " has no ", part.role,
                                            ", so it starts from the student.")});
  }
  const TensorMap weights = weights_of(*followed.module);
  for (const auto& [name, parameter] : part.module->parameters()) {
    if (!parameter->value.defined()) parameter->value = weights.at(name).clone();
  }
}

void StartingWeights::load_trained(const Model& model, const Part& part, const Placement& placement) const {
  if (encoders_.contains(part.role)) {
    load_weights(*part.module, encoders_.at(part.role), placement, part.role);
  } else if (start_ && start_->weights.contains(part.role)) {
    const auto [weights, added] = model.inherit(part.role, start_->weights.at(part.role));
    Mismatch mismatch = load_fitting_weights(*part.module, weights, placement);
    if (mismatch.missing.size() + mismatch.misshapen.size() == part.module->parameters().size()) {
      settings_.refuse("model.path", "holds no tensor that fits this model:\n" + mismatch.text() +
                                         "\nChoose other weights, or another size");
    }
    for (const std::string& pattern : added)
      std::erase_if(mismatch.missing,
                    [&](const std::string& name) { return matches_pattern(name, pattern); });
    if (part.role == kPredictor || part.role == kLora)
      notices_.push_back({Level::Info, cat("Starting from the weights of ", start_->path.string(), ".")});
    if (!mismatch.empty()) {
      notices_.push_back({Level::Warning,
                          "Some tensors do not fit. The missing and misshapen ones start anew, and the "
                          "unexpected ones are dropped:\n" +
                              mismatch.text()});
    }
  }
  initialize_weights(*part.module, settings_.get("train.seed"), placement);
}

}  // namespace calotype
