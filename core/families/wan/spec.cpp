#include "core/families/wan/spec.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/config/config.h"
#include "core/formats/weights.h"

namespace calotype::wan {
namespace {

void add_wan_fields(Schema& schema) {
  add_fields<NetworkOptions>(schema, "model");
  add_fields<MethodOptions>(schema, "method");
  add_fields<SamplerOptions>(schema, "sample");
}

void apply_wan_defaults(Settings& settings) {
  const bool is_lora = !settings.get("lora.rank").is_null();
  settings.set_default("data.class_captions", true);
  settings.set_default("optimizer.no_decay", Json::array());
  if (settings.get("method.experts") == "low") settings.set_default("model.weights_part", kLowExpert);
  if (!settings.was_given("model.path")) {
    settings.set_default("data.caption_dropout", 0.1);
    settings.set_default("method.picture_share", 0.5);
  }
  if (settings.get("model.preset") == kTinyPreset) {
    if (!settings.was_given("model.path")) settings.set_default("model.autoencoder", kPixels);
    settings.set_default("model.pixel_patch", 2);
    settings.set_default("method.weighting", "none");
    settings.set_default("data.frames", 5);
    settings.set_default("data.batch_size", 16);
    settings.set_default("optimizer.learning_rate", 1e-3);
    settings.set_default("sample.steps", 16);
    settings.set_default("sample.guidance", 2.0);
    settings.set_default("preview.count", 8);
    return;
  }
  if (!settings.was_given("model.path")) {
    settings.set_default("model.autoencoder", settings.get("model.preset") == "TI2V-5B"
                                                  ? "Wan-AI/Wan2.2-TI2V-5B-Diffusers/vae"
                                                  : "Wan-AI/Wan2.1-T2V-1.3B-Diffusers/vae");
  } else if (!is_lora) {
    settings.set_default("optimizer.learning_rate", 1e-5);
  }
  settings.set_default("ema.enabled", false);
  settings.set_default("data.frames", 49);
  settings.set_default("data.resolution", 640);
  settings.set_default("data.batch_size", 1);
  settings.set_default("train.recompute", true);
  settings.set_default("sample.guidance", 5.0);
  settings.set_default("preview.every", 250);
  settings.set_default("preview.count", 1);
  settings.set_default("preview.trajectory_frames", 4);
}

void validate_wan(const Settings& settings, std::vector<Problem>& problems) {
  const auto method = settings.section<MethodOptions>("method");
  const auto refuse = [&](const std::string& key, const std::string& why) {
    problems.push_back(settings.problem(key, why));
  };
  refuse_unless_tiny(settings, {"model.width", "model.heads", "model.blocks"}, problems);
  if (settings.get("model.preset") == kTinyPreset) {
    const auto network = settings.section<NetworkOptions>("model");
    if (network.tiny_width() % kWidthUnit != 0) {
      refuse("model.width", cat("must be a multiple of ", kWidthUnit));
    } else if (network.tiny_width() % (8 * network.tiny_heads()) != 0) {
      refuse("model.heads", cat("must divide the width, ", network.tiny_width(), ", into multiples of 8"));
    }
  }
  if (!settings.get("data.pack_tokens").is_null())
    refuse("data.pack_tokens", "does not go with Wan, whose batches have one size and length. Remove it");
  if (method.table.index_range[0] >= method.table.index_range[1])
    refuse("method.index_range", "must rise, as in [0, 1]");
  if (method.table.sigma_min >= method.table.sigma_max)
    refuse("method.sigma_min", "must be below method.sigma_max");
  if (!method.train_encoders.empty() && !settings.get("lora.rank").is_null())
    refuse("method.train_encoders",
           "cannot go with a LoRA, whose files have no place for them. Remove one of the two");
}

bool is_wan(const fs::path& path) {
  if (is_folder_of(path, kWan, {"WanPipeline", "WanImageToVideoPipeline"}) ||
      fs::is_directory(path / kHighFolder))
    return true;
  return std::ranges::any_of(read_weights(path), [](const auto& tensor) {
    return tensor.first.ends_with("head.modulation") ||
           tensor.first.ends_with("condition_embedder.time_proj.weight");
  });
}

void describe_table(Binder& binder, TableOptions& table) {
  binder.field("shift", table.shift)
      .between(0.01, 100)
      .help("Multiplies the odds of the training noise levels. 1 changes nothing.");
  binder.field("sigma_max", table.sigma_max)
      .between(0, 1)
      .help("The table's first noise level, before the shift.");
  binder.field("sigma_min", table.sigma_min).between(0, 1).help("The level that it falls to.");
  binder.field("extra_one_step", table.extra_one_step).help("Ends the table one step short of `sigma_min`.");
  binder.field("inverse_timesteps", table.inverse_timesteps).help("Reverses the table's order.");
  binder.field("reverse_sigmas", table.reverse_sigmas).help("Takes one minus each level, after the shift.");
  binder.field("index_range", table.index_range)
      .length(2)
      .between(0, 1)
      .help("Trains only this stretch of the table, in shares of its length. `experts` does not need it.");
}

}  // namespace

void describe(Binder& binder, NetworkOptions& network) {
  describe_tiny_width(binder, network.width);
  binder.field("heads", network.heads)
      .between(1, 256)
      .fixed()
      .help(
          "Its heads, in place of one for each 32 channels. Larger heads tell near positions apart better.");
  binder.field("blocks", network.blocks).between(1, 100).fixed().help("Its blocks, in place of 4.");
  binder.field("task", network.task)
      .choices({kTextToVideo, kImageToVideo, kEitherToVideo})
      .fixed()
      .help(
          "Whether clips come from text, from a picture, or from either. Unset, as the model or the preset "
          "has it; `ti2v` for `tiny`.");
  binder.field("boundary", network.boundary)
      .above(0)
      .below(1)
      .fixed()
      .help(
          "The noise level at which the high-noise expert hands over to the low-noise one. Unset, the "
          "model's. It gives a new model two experts.");
  binder.field("text_encoder", network.text_encoder)
      .may_be_hub_name()
      .fixed()
      .help(
          "A Wan model, in either layout, whose UMT5 and tokenizer read the prompts. Unset, that of the "
          "model; `tiny` trains its own, on bytes.");
  binder.field("text_tokens", network.text_tokens)
      .between(1, 4096)
      .fixed()
      .help(
          "The length to which prompts are cut or padded. Unset, the model's: 512, or 32 bytes for `tiny`. "
          "The padding is attended to, so another length changes the clips.");
}

void describe(Binder& binder, MethodOptions& method) {
  binder.field("experts", method.experts)
      .choices({"both", "high", "low"})
      .basic()
      .fixed()
      .help(
          "Which of two experts to train, each on its own noise levels: `high` decides layout and motion, "
          "`low` detail. With `both` they take turns on the GPU.");
  binder.field("train_encoders", method.train_encoders)
      .choices({"ae", "text_encoder"})
      .fixed()
      .help("Pretrained encoders to train with the transformer. What they make is then not cached.");
  binder.field("weighting", method.weighting)
      .choices({"bell", "none"})
      .help(
          "The weight of the loss at each noise level. `bell` peaks in the middle, and is 0 at pure noise.");
  binder.field("first_frame", method.first_frame)
      .choices({"skip", "keep"})
      .help(
          "For `ti2v`, whether a given first frame is left out of the loss, or counts with a velocity of 0.");
  binder.field("picture_share", method.picture_share)
      .between(0, 1)
      .help("For `ti2v`, the share of clips whose first frame is given. The others train text-to-video.");
  describe_table(binder, method.table);
}

void describe(Binder& binder, SamplerOptions& sampler) {
  binder.field("solver", sampler.solver)
      .choices({"unipc", "unipc_native", "euler", "euler_table"})
      .help(
          "UniPC on diffusers' noise levels or on the authors'; Euler on diffusers' or on those of the "
          "authors' training table.");
  binder.field("shift", sampler.shift)
      .between(0.01, 100)
      .help("Above 1, more of the steps are taken at high noise.");
  binder.field("guidance_2", sampler.guidance_2)
      .between(1, 100)
      .help("Guidance for the low-noise expert. Unset, the same as `guidance`.");
}

FamilySpec spec() {
  return {.name = kWan,
          .title = "Wan",
          .presets = {kTinyPreset, "T2V-1.3B", "TI2V-5B", "T2V-A14B", "I2V-A14B"},
          .methods = {"flow"},
          .export_formats = {"folder", "native", kContainerFormat},
          .lora_targets = {"to_q", "to_k", "to_v", "to_out.0", "ffn.net.0.proj", "ffn.net.2"},
          .reads_text = true,
          .makes_clips = true,
          .hub_parts = {kHighFolder, kLowFolder, kNativeAutoencoder21, kNativeAutoencoder22,
                        kNativeTextEncoder, kNativeTokenizer},
          .add_fields = add_wan_fields,
          .apply_defaults = apply_wan_defaults,
          .validate = validate_wan,
          .recognises = is_wan};
}

}  // namespace calotype::wan
