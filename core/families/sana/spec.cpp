#include "core/families/sana/spec.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/config/config.h"
#include "core/formats/weights.h"

namespace calotype::sana {
namespace {

void add_sana_fields(Schema& schema) {
  add_fields<NetworkOptions>(schema, "model");
  add_fields<FlowOptions>(schema, "method");
  add_fields<SprintOptions>(schema, "method");
  add_fields<SampleOptions>(schema, "sample");
}

void apply_sana_defaults(Settings& settings) {
  const bool is_sprint = settings.get("method.name") == kSprint;
  // A model is sampled as it was trained, so in a config these two mean the keys of `model`.
  for (const std::string name : {"instruction_file", "softcap"}) {
    if (!settings.was_given("sample." + name)) continue;
    settings.set_default("model." + name, settings.get("sample." + name));
    settings.reset("sample." + name);
  }
  settings.set_default("data.class_captions", true);
  settings.set_default("method.noise_levels", "logit_normal");
  settings.set_default("method.shift", 3.0);
  settings.set_default("optimizer.no_decay", Json::array());
  if (is_sprint) {
    settings.set_default("optimizer.learning_rate", 2e-6);
    settings.set_default("optimizer.weight_decay", 0.0);
    settings.set_default("optimizer.clip_norm", 0.1);
  }
  if (is_sprint || !settings.get("lora.rank").is_null()) {
    settings.set_default("ema.enabled", false);
  } else {
    settings.set_default("data.caption_dropout", 0.1);
  }
  settings.set_default("sample.steps", is_sprint ? 2 : 20);
  if (settings.get("model.preset") == kTinyPreset) {
    if (!settings.was_given("model.path")) settings.set_default("model.autoencoder", kPixels);
    settings.set_default("method.shift", 1.0);
    settings.set_default("optimizer.learning_rate", 1e-3);
    settings.set_default("sample.shift", 1.0);
    settings.set_default("sample.guidance", 2.0);
    return;
  }
  if (!settings.was_given("model.path")) settings.set_default("model.autoencoder", kUsualPipeline + "/vae");
  settings.set_default("data.resolution", 1024);
  settings.set_default("data.batch_size", is_sprint ? 2 : 1);  // a misaligned pair needs two
  settings.set_default("train.recompute", true);
  settings.set_default("sample.guidance", 4.5);
  settings.set_default("preview.count", 4);
}

void validate_sana(const Settings& settings, std::vector<Problem>& problems) {
  const auto network = settings.section<NetworkOptions>("model");
  const auto sprint = settings.section<SprintOptions>("method");
  const auto refuse = [&](const std::string& key, const std::string& why) {
    problems.push_back(settings.problem(key, why));
  };
  refuse_unless_tiny(settings, {"model.width", "model.depth"}, problems);
  if (settings.get("model.preset") == kTinyPreset && network.width.value_or(0) % kHeadSize != 0) {
    refuse("model.width", cat("must be a multiple of ", kHeadSize, ", the size of a head"));
  }
  if (settings.get("method.name") != kSprint) return;
  if (settings.get("model.path").is_null()) {
    refuse("method.name", "is `sprint`, which distils a trained model. Name that teacher with model.path");
  } else if (!settings.get("model.preset").is_null()) {
    refuse("model.preset", "cannot go with `sprint`, whose student has its teacher's shape. Remove it");
  }
  if (!settings.get("lora.rank").is_null())
    refuse("lora.rank",
           "cannot go with `sprint`, which gives the student new layers. Remove the `lora` section");
  if (network.sprint_teacher) {
    refuse("model.sprint_teacher",
           "changes the network, which must then be trained again. Use it with method.name `flow`, and "
           "distil that run");
  }
  if (!settings.get("model.weights").is_null() && settings.get("method.teacher").is_null())
    refuse("model.weights",
           "would change the student but not its teacher. Export a model with these weights as a folder, and "
           "name that with model.path");
  if (sprint.guidance_scales.empty()) refuse("method.guidance_scales", "is empty. Give at least one scale");
  if (std::ranges::adjacent_find(sprint.head_blocks, std::greater_equal()) != sprint.head_blocks.end())
    refuse("method.head_blocks", "must rise. List each block once, in order");
}

bool is_sana(const fs::path& path) {
  if (is_folder_of(path, kSana, {"SanaPipeline", "SanaPAGPipeline", "SanaSprintPipeline"})) return true;
  const StoredTensors weights =
      read_weights(fs::is_directory(path / "transformer") ? path / "transformer" : path);
  return weights.contains("transformer_blocks.0.ff.conv_depth.weight");
}

}  // namespace

void describe(Binder& binder, NetworkOptions& network) {
  describe_tiny_width(binder, network.width);
  binder.field("depth", network.depth).between(1, 100).fixed().help("Its blocks, in place of 4.");
  binder.field("sprint_teacher", network.sprint_teacher)
      .label("Convert to a Sprint teacher")
      .fixed()
      .help(
          "Adds norms to queries and keys and divides the time input by 1,000, as `sprint` needs of a "
          "teacher. "
          "Flow training must then get the network used to that. `tiny` is made so.");
  binder.field("text_encoder", network.text_encoder)
      .may_be_hub_name()
      .fixed()
      .help(
          "A diffusers pipeline whose Gemma-2 and tokenizer read the prompts. Unset, that of the model; "
          "`tiny` "
          "trains its own, on bytes.");
  binder.field("text_tokens", network.text_tokens)
      .between(2, 2048)
      .fixed()
      .help("The length to which prompts are cut. Unset, the model's: 300, or 32 bytes for `tiny`.");
  binder.field("instruction_file", network.instruction_file)
      .fixed()
      .help(
          "A text that Gemma reads before each prompt, as it did for the published models. The trained model "
          "keeps it. Unset, what the model has kept, if anything.");
  binder.field("softcap", network.softcap)
      .fixed()
      .help(
          "Caps Gemma's attention scores as its config asks. Unset, the model's; the published pipelines do "
          "not.");
}

void describe(Binder& binder, SprintOptions& method) {
  binder.field("teacher", method.teacher)
      .may_be_hub_name()
      .help(
          "For `sprint`, the teacher, where `model.path` is already a student or the teacher has moved. "
          "Unset, "
          "`model.path`, or the teacher of that run.");
  binder.field("guidance_scales", method.guidance_scales)
      .between(1, 100)
      .help("For `sprint`, the teacher's guidance scales that the student learns. Each example draws one.");
  binder.field("angle_mean", method.angle_mean)
      .between(-10, 10)
      .help(
          "The student trains at angles t for which ln(0.5 tan t) is normal, with this mean. Higher is "
          "noisier.");
  binder.field("angle_std", method.angle_std)
      .label("Angle spread")
      .between(0, 3)
      .help("That standard deviation.");
  binder.field("tangent_warmup_steps", method.tangent_warmup_steps)
      .label("Tangent warm-up steps")
      .at_least(0)
      .help("Steps, of both phases, over which the derivative enters the consistency target.");
  binder.field("adversarial_weight", method.adversarial_weight)
      .at_least(0)
      .help(
          "The weight of the adversarial loss. With 0 there is no discriminator, and every step trains the "
          "student.");
  binder.field("head_blocks", method.head_blocks)
      .at_least(0)
      .fixed()
      .help(
          "The teacher's blocks, counted from 0, whose outputs the discriminator's heads judge. An empty "
          "list takes "
          "2, 8, 14 and 19, or with fewer than 20 blocks the middle one and the last.");
  binder.field("critic_angle_mean", method.critic_angle_mean)
      .between(-10, 10)
      .help("As `angle_mean`, for the noise under which the discriminator sees pictures.");
  binder.field("critic_angle_std", method.critic_angle_std)
      .label("Critic angle spread")
      .between(0, 3)
      .help("That standard deviation.");
  binder.field("max_time_share", method.max_time_share)
      .between(0, 1)
      .help("The share of the pictures shown to the discriminator that the student draws from pure noise.");
  binder.field("misaligned_pairs", method.misaligned_pairs)
      .help("Also shows the discriminator real pictures under a neighbour's caption, as fakes.");
  binder.field("discriminator_rate", method.discriminator_rate)
      .above(0)
      .help("The discriminator's learning rate, as a multiple of the student's.");
}

void describe(Binder& binder, SampleOptions& sample) {
  binder.field("shift", sample.shift)
      .between(0.01, 100)
      .help(
          "For a teacher, multiplies the odds of each noise level, so that more steps fall where it is "
          "high.");
  binder.field("middle_angle", sample.middle_angle)
      .above(0)
      .below(1.5708)
      .help("For a student that takes two steps, the angle between them.");
  binder.field("binning", sample.binning)
      .help(
          "Draws at the published size of the nearest shape, and then resizes and crops, as diffusers does "
          "by default.");
  binder.field("instruction_file", sample.instruction_file)
      .help(
          "For `calotype sample`, an instruction in place of the model's. In a config, "
          "`model.instruction_file`.");
  binder.field("softcap", sample.softcap).help("Likewise for `model.softcap`.");
}

FamilySpec spec() {
  return {.name = kSana,
          .title = "Sana",
          .presets = {kTinyPreset, "0.6B", "1.6B", "4.8B"},
          .methods = {"flow", kSprint},
          .export_formats = {"folder"},
          .lora_targets = {"to_q", "to_k", "to_v"},
          .reads_text = true,
          .distilling_methods = {kSprint},
          .add_fields = add_sana_fields,
          .apply_defaults = apply_sana_defaults,
          .validate = validate_sana,
          .recognises = is_sana};
}

}  // namespace calotype::sana
