#include "core/families/flux2/spec.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/config/config.h"
#include "core/formats/weights.h"

namespace calotype::flux2 {
namespace {

void add_flux2_fields(Schema& schema) {
  add_fields<NetworkOptions>(schema, "model");
  add_fields<MethodOptions>(schema, "method");
}

void apply_flux2_defaults(Settings& settings) {
  settings.set_default("data.class_captions", true);
  settings.set_default("optimizer.no_decay", Json::array());
  if (settings.get("method.name") == "dopsd") {
    // LightX2V's recipe.
    if (!settings.was_given("lora.rank")) {
      settings.set_default("lora.rank", 64);
      settings.set_default("lora.alpha", 128.0);
    }
    settings.set_default("optimizer.learning_rate", 5e-5);
    settings.set_default("optimizer.weight_decay", 0.0);
    settings.set_default("data.layout", "area");
  }
  if (!settings.get("lora.rank").is_null()) {
    settings.set_default("ema.enabled", false);
  } else {
    settings.set_default("data.caption_dropout", 0.1);
  }
  if (settings.get("model.preset") == kTinyPreset) {
    if (!settings.was_given("model.path")) settings.set_default("model.autoencoder", kPixels);
    settings.set_default("optimizer.learning_rate", 1e-3);
    settings.set_default("sample.steps", 20);
    settings.set_default("sample.guidance", 2.0);
    return;
  }
  if (!settings.was_given("model.path"))
    settings.set_default("model.autoencoder", "black-forest-labs/FLUX.2-klein-4B/vae");
  settings.set_default("data.resolution", 512);
  settings.set_default("data.batch_size", 1);
  settings.set_default("train.recompute", true);
  settings.set_default("sample.guidance", 4.0);
  settings.set_default("preview.count", 4);
}

void validate_flux2(const Settings& settings, std::vector<Problem>& problems) {
  const auto network = settings.section<NetworkOptions>("model");
  const auto method = settings.section<MethodOptions>("method");
  const auto refuse = [&](const std::string& key, const std::string& why) {
    problems.push_back(settings.problem(key, why));
  };
  refuse_unless_tiny(settings, {"model.width", "model.double_blocks", "model.single_blocks"}, problems);
  if (settings.get("model.preset") == kTinyPreset && network.width.value_or(0) % kTinyHeadSize != 0) {
    refuse("model.width", cat("must be a multiple of ", kTinyHeadSize, ", the size of a head"));
  }
  if (settings.get("method.name") != "dopsd") return;
  const auto used = std::min(std::ssize(method.step_weights), method.rollout_steps);
  if (used > 0 && std::reduce(method.step_weights.begin(), method.step_weights.begin() + used) == 0)
    refuse("method.step_weights", "gives no step any weight. Make one of them above 0");
}

bool is_flux2(const fs::path& path) {
  if (is_folder_of(path, kFlux2, {"Flux2KleinPipeline"})) return true;
  return std::ranges::any_of(read_weights(path), [](const auto& tensor) {
    return tensor.first.find("single_stream_modulation.lin") != std::string::npos &&
           tensor.first.find("lora") == std::string::npos;
  });
}

}  // namespace

std::string MethodOptions::instruction_for(const std::string& caption) const {
  if (teacher_prompt.empty()) return caption;
  return teacher_sees_caption ? cat(caption, " ", teacher_prompt) : teacher_prompt;
}

void describe(Binder& binder, NetworkOptions& network) {
  describe_tiny_width(binder, network.width);
  binder.field("double_blocks", network.double_blocks)
      .between(1, 100)
      .fixed()
      .help("Its blocks with separate weights for text and pictures, in place of 1.");
  binder.field("single_blocks", network.single_blocks)
      .between(1, 100)
      .fixed()
      .help("Its blocks with shared weights, in place of 3.");
  binder.field("text_encoder", network.text_encoder)
      .may_be_hub_name()
      .fixed()
      .help(
          "A diffusers pipeline whose Qwen3 and tokenizer read the prompts. Unset, that of the model; `tiny` "
          "trains its own, on bytes.");
  binder.field("text_tokens", network.text_tokens)
      .between(1, 4096)
      .fixed()
      .help(
          "The length to which prompts are cut or padded. Unset, the model's: 512, or 32 bytes for `tiny`. "
          "The padding is attended to, so "
          "another length changes the pictures.");
  binder.field("distilled", network.distilled)
      .fixed()
      .help("Whether it is a few-step model, which takes no guidance. Unset, what its files say.");
}

void describe(Binder& binder, MethodOptions& method) {
  describe(binder, static_cast<FlowOptions&>(method));
  binder.field("copy_share", method.copy_share)
      .between(0, 1)
      .help(
          "For `flow`, the share of steps in which each picture is its own reference, under "
          "`teacher_prompt`. It gives a new model what D-OPSD's teacher needs.");
  binder.field("rollout_steps", method.rollout_steps)
      .between(1, 100)
      .help("For `dopsd`, the sampler steps that the student takes.");
  binder.field("step_weights", method.step_weights)
      .at_least(0)
      .help(
          "For `dopsd`, the weight of each of those steps. A short list repeats its last entry, and an empty "
          "one weighs all alike.");
  binder.field("teacher_prompt", method.teacher_prompt)
      .help("What the teacher is told, with the training picture as its reference.");
  binder.field("teacher_sees_caption", method.teacher_sees_caption)
      .help("Puts the caption before `teacher_prompt`.");
  binder.field("teacher_decay", method.teacher_decay)
      .between(0, 1)
      .help(
          "The share of the teacher's adapter that each step keeps; the rest is the student's. 1 fixes it.");
  binder.field("teacher_warmup_decay", method.teacher_warmup_decay)
      .between(0, 1)
      .help("That share during the first `teacher_warmup_steps`.");
  binder.field("teacher_warmup_steps", method.teacher_warmup_steps)
      .at_least(0)
      .help("How long `teacher_warmup_decay` applies.");
}

FamilySpec spec() {
  return {.name = kFlux2,
          .title = "FLUX.2-klein",
          .presets = {kTinyPreset, "4B", "9B"},
          .methods = {"flow", "dopsd"},
          .export_formats = {"folder"},
          .lora_targets = {"to_q", "to_k", "to_v", "to_out.0", "add_q_proj", "add_k_proj", "add_v_proj",
                           "to_add_out", "to_qkv_mlp_proj"},
          .reads_text = true,
          .add_fields = add_flux2_fields,
          .apply_defaults = apply_flux2_defaults,
          .validate = validate_flux2,
          .recognises = is_flux2};
}

}  // namespace calotype::flux2
