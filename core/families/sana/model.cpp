#include "core/families/sana/model.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/families/sana/binning.h"
#include "core/families/sana/flow.h"
#include "core/families/sana/sampler.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/sampling.h"
#include "core/families/shared/text_parts.h"
#include "core/hub/model_files.h"
#include "core/train/model_source.h"
#include "core/train/pipeline_folder.h"

namespace calotype::sana {
namespace {

constexpr int64_t kPublishedCompression = 32;
constexpr const char* kWithoutInstruction =
    "The published Sana models were trained with an instruction before each prompt, and follow prompts less "
    "well "
    "without it. docs/sana.md says where to find it. Give it with ";

std::vector<int64_t> usual_head_blocks(int64_t depth) {
  if (depth >= 20) return {2, 8, 14, 19};
  return depth == 1 ? Shape{0} : Shape{depth / 2 - 1, depth - 1};
}

}  // namespace

Architecture architecture_of(const ModelDescription& description) {
  return Architecture::read({description.network.at("transformer"), "the model's description"});
}

std::optional<std::string> flaw_as_teacher(const Architecture& architecture) {
  if (architecture.embeds_guidance) return "is itself a Sprint student. Name its teacher with method.teacher";
  if (architecture.time_scale == kUnitTimeScale) return std::nullopt;
  return cat("has a timestep_scale of ", architecture.time_scale, ", where a Sprint teacher has ",
             kUnitTimeScale,
             ". Use a published Sprint teacher, or first convert this model by flow training with "
             "model.sprint_teacher: true");
}

SanaModel::SanaModel(const ModelDescription& description, const Compute& compute,
                     std::shared_ptr<Autoencoder> autoencoder)
    : Model(description, compute, std::move(autoencoder)),
      transformer_(std::make_shared<Transformer>(architecture_of(description))) {
  add_part(kPredictor, transformer_, trained_on(compute));
  byte_encoder_ = add_byte_encoder(*this, transformer_->architecture().text_width);
}

Reading SanaModel::own_reading() const {
  const Json& text = description().text_encoder;
  return {text.value("instruction", ""), text.at("tokens"), text.value("softcap", false)};
}

Reading SanaModel::reading_for(const SampleRequest& request) const {
  const auto options = from_values<SampleOptions>(request.options);
  Reading reading = own_reading();
  if (!options.instruction_file.empty()) reading.instruction = read_instruction(options.instruction_file);
  reading.softcap = options.softcap.value_or(reading.softcap);
  return reading;
}

const PromptEncoder& SanaModel::prompt_encoder() const {
  if (prompt_encoder_) return *prompt_encoder_;
  const std::string path = description().text_encoder.at("path");
  PromptEncoder encoder(text_pipeline(path, terminal_downloads()));
  check_text_width(*this, encoder.width(), transformer_->architecture().text_width);
  return prompt_encoder_.emplace(std::move(encoder));
}

TextStates SanaModel::states_under(const Reading& reading) const {
  const PromptEncoder* encoder = &prompt_encoder();
  encoder->check(reading);
  const Pass plain = {compute().device, compute().dtype, BlockRunner()};
  return TextStates({.encode =
                         [=](const std::vector<std::string>& prompts) {
                           std::vector<PromptEncoder::Tokens> tokens(prompts.size());
                           std::ranges::transform(prompts, tokens.begin(), [&](const std::string& prompt) {
                             return encoder->tokenize(prompt, reading);
                           });
                           Pass pass = plain;
                           return encoder->encode(tokens, reading.softcap, pass);
                         },
                     .fingerprint =
                         [=] {
                           return hash_bytes(cat("Gemma states ", reading.length, plain.dtype,
                                                 reading.softcap, reading.instruction),
                                             encoder->fingerprint());
                         },
                     .bytes_per_prompt = reading.length * encoder->width() * at::elementSize(plain.dtype),
                     .prompts_at_once = plain.device.is_cpu() ? 4U : 32U});
}

TextStates* SanaModel::text_states() const {
  if (byte_encoder_) return nullptr;
  if (!text_states_) text_states_.emplace(states_under(own_reading()));
  return &*text_states_;
}

Text SanaModel::read_prompts(const std::vector<std::string>& prompts, const Reading& reading,
                             Pass& pass) const {
  if (byte_encoder_) return {byte_encoder_->forward(prompts, pass)};
  return Text::padded(
      reading == own_reading() ? text_states()->rows(prompts) : states_under(reading).rows(prompts),
      pass.device);
}

uint64_t SanaModel::activation_bytes(const Workload& batch) const {
  // Tensors of [tokens, width] that a block keeps, the wider ones counted in parts.
  constexpr int64_t kKeptInFp32 = 14;
  constexpr int64_t kKeptInPass = 30;
  const Architecture& sizes = transformer_->architecture();
  const int64_t by_block =
      kKeptInFp32 * 4 + kKeptInPass * static_cast<int64_t>(at::elementSize(compute().dtype));
  // The adversarial loss reaches the student through the teacher.
  const int64_t depth = discriminator_ ? 2 * sizes.depth : sizes.depth;
  return kept_by_blocks(batch, depth, sizeof(float), by_block) * batch.tokens * sizes.width;
}

Inheritance SanaModel::inherit(const std::string& role, StoredTensors stored) const {
  if (role != kPredictor) return {std::move(stored)};
  const std::string teachers = time_embedder_name({.embeds_guidance = false});
  const std::string own = time_embedder_name(transformer_->architecture());
  Inheritance inheritance = {
      .added = {"time_embed.guidance_embedder.*", "*.norm_q.weight", "*.norm_k.weight"}};
  for (auto& [name, tensor] : stored)
    inheritance.weights[name.starts_with(teachers) ? own + name.substr(teachers.size()) : name] =
        std::move(tensor);
  return inheritance;
}

std::unique_ptr<TrainingMethod> SanaModel::make_method(const Settings& settings,
                                                       const MethodResources& resources) {
  const Reading reading = own_reading();
  if (!byte_encoder_ && reading.instruction.empty() && !settings.get("model.path").is_null() &&
      settings.get("model.instruction_file").is_null())
    resources.warn(cat(kWithoutInstruction, "model.instruction_file."));
  PromptReader reader = [this, reading](const std::vector<std::string>& prompts, Pass& pass) {
    return read_prompts(prompts, reading, pass);
  };
  if (settings.get("method.name") == kSprint) return make_sprint(settings, resources, std::move(reader));
  return std::make_unique<FlowMethod>(*transformer_, std::move(reader),
                                      settings.section<FlowOptions>("method"));
}

Json SanaModel::add_teacher(const Settings& settings, const MethodResources& resources) {
  const Json known = description().teacher;
  const std::string key = settings.get("method.teacher").is_null() ? "model.path" : "method.teacher";
  const std::string name = key == "model.path" && !known.is_null() ? known.at("base") : settings.get(key);
  ModelSource source;
  try {
    source = resources.open_predictor(name);
  } catch (const InputError& error) {
    settings.refuse(key, cat("needs the teacher ", name, ", which cannot be used: ", error.what(),
                             " If it has moved, set method.teacher"));
  }
  if (source.description.family != kSana || !source.description.lora.is_null())
    settings.refuse(key, "must be a whole Sana model. Merge a LoRA with `calotype export --format folder`");
  const Architecture sizes = architecture_of(source.description);
  if (const auto flaw = flaw_as_teacher(sizes)) settings.refuse(key, *flaw);
  if (sizes.channels != latent_channels() || sizes.text_width != transformer_->architecture().text_width)
    settings.refuse(
        key,
        "takes other latents or text than the student. Give the two the same autoencoder and text encoder");

  // Only the predictor counts, so that an exported copy of the teacher is the same teacher.
  const StoredTensors weights = source.weights[kPredictor];
  Json reference = base_reference({.path = source.path, .weights = {{kPredictor, weights}}});
  if (!known.is_null() && known.at("fingerprint") != reference["fingerprint"]) {
    settings.refuse(key, cat("needs the teacher that this student has learnt from, but the weights of ", name,
                             " are others. Name that teacher with method.teacher"));
  }
  reference["has_heads"] = settings.get("method.adversarial_weight") > 0;
  if (resources.is_resumed && known.value("has_heads", reference["has_heads"]) != reference["has_heads"]) {
    settings.refuse("method.adversarial_weight",
                    "cannot change to or from 0 within a run, as that adds or removes the discriminator. Put "
                    "it back, or start a new run with model.path");
  }
  set_teacher(reference);
  teacher_ = std::make_shared<Transformer>(sizes);
  check_weights(*teacher_, weights, source.path.string());
  add_part(kTeacher, teacher_,
           {.placement = {compute().device, at::kFloat}, .is_base = true, .weights = weights});
  const Json& sampler = source.description.sample;
  return {{"steps", sampler.at("steps")}, {"shift", sampler.at("shift")}};
}

std::unique_ptr<TrainingMethod> SanaModel::make_sprint(const Settings& settings,
                                                       const MethodResources& resources,
                                                       PromptReader reader) {
  Json teacher_sampler = add_teacher(settings, resources);
  const Architecture& sizes = teacher_->architecture();
  auto options = settings.section<SprintOptions>("method");
  if (options.head_blocks.empty()) options.head_blocks = usual_head_blocks(sizes.depth);
  if (options.head_blocks.back() >= sizes.depth) {
    settings.refuse("method.head_blocks",
                    cat("holds ", options.head_blocks.back(), ", but the teacher's blocks are 0 to ",
                        sizes.depth - 1, ". Choose among those"));
  }
  const PartPolicy trained = trained_on(compute());
  log_variance_ = std::make_shared<LogVariance>(transformer_->architecture().width);
  add_part(kLogVariance, log_variance_, trained);
  if (options.adversarial_weight > 0) {
    discriminator_ = std::make_shared<Discriminator>(sizes.width, std::ssize(options.head_blocks));
    add_part(kDiscriminator, discriminator_, trained);
  }
  return std::make_unique<SprintMethod>(sprint_networks(), std::move(reader), std::move(options),
                                        std::move(teacher_sampler));
}

SprintNetworks SanaModel::sprint_networks() const {
  return {*transformer_, *teacher_, *log_variance_, discriminator_.get()};
}

void SanaModel::check_request(const SampleRequest& request) const {
  if (const Reading reading = reading_for(request); reading != own_reading()) {
    if (byte_encoder_)
      throw InputError("This model reads prompts without Gemma. Leave out instruction_file and softcap.");
    prompt_encoder().check(reading);
  }
  if (from_values<SampleOptions>(request.options).binning &&
      (!has_bins(transformer_->architecture().sample_size) || size_multiple() != kPublishedCompression))
    throw InputError(
        "There are bins only for the published resolutions: 512, 1024, 2K and 4K. Leave out binning.");
  if (is_student() && !request.negative.empty())
    throw InputError(
        "A Sprint student has its guidance built in, and takes no negative prompt. Leave it out, or use the "
        "teacher.");
  check_negative_prompt(request);
}

std::vector<std::string> SanaModel::warnings_for(const SampleRequest& request) const {
  if (byte_encoder_ || description().text_encoder.contains("instruction") ||
      request.options.contains("instruction_file"))
    return {};
  return {cat(kWithoutInstruction, "--set instruction_file=FILE.")};
}

Tensor SanaModel::sample(const SampleRequest& request, const SampleObserver& observer) const {
  const at::NoGradGuard no_gradients;
  Pass pass = compute().pass();
  const auto shared = from_values<SampleConfig>(request.options);
  const auto own = from_values<SampleOptions>(request.options);
  const SamplerOptions options = {shared.steps, shared.guidance, own.shift, own.middle_angle, request.seed};
  const PictureSize size =
      own.binning ? nearest_bin(transformer_->architecture().sample_size, request.size) : request.size;
  const Shape shape = {request.count(), latent_channels(), size.height / size_multiple(),
                       size.width / size_multiple()};

  Reading reading = reading_for(request);
  const Text text = read_prompts(request.prompts, reading, pass);
  if (is_student() && !request.by_teacher)
    return sample_student(*transformer_, shape, text, options, pass, observer);
  if (!request.negative.empty())
    reading.instruction.clear();  // the empty prompt has none anyway, and is cached
  const Text unguided = options.guidance > 1 ? read_prompts({request.negative}, reading, pass) : Text{};
  return sample_teacher(request.by_teacher ? *teacher_ : *transformer_, shape, text, unguided, options, pass,
                        observer);
}

Image SanaModel::fitted(Image picture, const SampleRequest& request) const {
  return covering(picture, request.size);
}

}  // namespace calotype::sana
