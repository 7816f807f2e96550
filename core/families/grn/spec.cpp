#include "core/families/grn/spec.h"

#include "core/base/text.h"
#include "core/config/config.h"
#include "core/families/grn/published.h"
#include "core/families/grn/tokenizer_spec.h"

namespace calotype::grn {
namespace {

bool draws_classes(const Settings& settings) {
  return settings.get("model.network") == kClassKind;
}

void add_grn_fields(Schema& schema) {
  add_fields<NetworkOptions>(schema, "model");
  add_fields<TokenizerSizes>(schema, "model");
  add_fields<RefineOptions>(schema, "method");
  add_fields<TokenizerOptions>(schema, "method");
  add_fields<SamplerOptions>(schema, "sample");
}

std::string usual_network(const Settings& settings, const Json& start) {
  const Json& preset = settings.get("model.preset");
  if (preset.is_string() && preset != kTinyPreset)
    return has_preset(kClassKind, preset) ? kClassKind : kTextKind;
  if (!kind_of(start).empty()) return kind_of(start);
  return settings.was_given("model.text_encoder") ? kTextKind : kClassKind;
}

void apply_class_defaults(Settings& settings, bool is_tiny, const Json& start) {
  settings.set_default("data.frames", nullptr);
  settings.set_default("data.layout", "square");
  settings.set_default("optimizer.betas", {0.9, 0.95});
  settings.set_default("optimizer.weight_decay", 0.0);
  if (!is_tiny) {
    settings.set_default("data.resolution", 256);
    settings.set_default("data.batch_size", 16);
    settings.set_default("sample.temperature", 1.3);
    settings.set_default("sample.guidance_low", 0.42);
  }
  if (start.contains("img_size") && start["img_size"].is_number_integer())
    settings.set_default("data.resolution", start["img_size"]);
  settings.set_default("sample.guidance", settings.get("method.class_dropout") > 0 ? 2.0 : 1.0);
}

void apply_text_defaults(Settings& settings, bool is_tiny) {
  settings.set_default("method.share_mean", -1.3);
  settings.set_default("method.share_std", 1.3);
  settings.set_default("data.class_captions", true);
  settings.set_default("data.caption_dropout", 0.1);
  settings.set_default("data.pack_rule", "ends");
  settings.set_default("optimizer.warmup_fraction", 0.005);
  settings.set_default("sample.schedule", "cosine");
  settings.set_default("sample.guidance", 3.0);
  if (!settings.get("lora.rank").is_null() && settings.get("lora.targets").empty())
    settings.resolve("lora.targets", {"q_proj", "k_proj", "v_proj", "o_proj"});
  if (is_tiny) {
    settings.set_default("data.frames", 5);
    settings.set_default("data.batch_size", 16);
    settings.set_default("preview.count", 8);
    return;
  }
  settings.set_default("data.frames", 81);
  settings.set_default("data.windows", "full");
  settings.set_default("data.layout", "ratios");
  settings.set_default("data.resolution", 640);
  settings.set_default("data.batch_size", 1);
  settings.set_default("optimizer.learning_rate", 2e-5);
  settings.set_default("ema.decay", 0.999);
  settings.set_default("train.recompute", true);
  settings.set_default("preview.every", 250);
  settings.set_default("preview.count", 1);
  settings.set_default("preview.trajectory_frames", 4);
}

void apply_grn_defaults(Settings& settings) {
  const auto model = settings.section<ModelConfig>("model");
  const Json start = model.path.empty() ? Json() : network_at(model.path);
  if (asks_for_tokenizer(settings, start)) return apply_tokenizer_defaults(settings);
  settings.set_default("model.network", usual_network(settings, start));
  const bool is_tiny = model.preset == kTinyPreset;
  settings.set_default("optimizer.no_decay", Json::array({"*.bias", "*norm*"}));
  if (is_tiny) {
    settings.set_default("optimizer.learning_rate", 2e-3);
    settings.set_default("sample.steps", 30);
    settings.set_default("sample.min_steps", 12);
  } else {
    settings.set_default("optimizer.clip_norm", 0.1);
  }
  if (model.path.empty()) {
    settings.set_default("model.autoencoder",
                         is_tiny ? kPixels
                                 : cat(kPublishedRepository, "/",
                                       draws_classes(settings) ? kImageTokenizerFile : kVideoTokenizerFile));
  }
  draws_classes(settings) ? apply_class_defaults(settings, is_tiny, start)
                          : apply_text_defaults(settings, is_tiny);
}

/// A run's config.yaml lists every default, so a key counts only if its value is another.
void refuse_keys_of_other_network(const Settings& settings, std::vector<Problem>& problems) {
  const bool has_classes = draws_classes(settings);
  const std::vector<std::string> others =
      has_classes
          ? std::vector<std::string>{"model.attention",        "model.text_encoder",  "model.text_tokens",
                                     "method.picture_share",   "method.length_power", "data.frames",
                                     "preview.prompts",        "preview.references",  "preview.frames",
                                     "parallel.sequence_ranks"}
          : std::vector<std::string>{"model.digits",         "model.bottleneck", "model.classes",
                                     "method.class_dropout", "data.clip_frames", "preview.labels"};
  for (const std::string& key : others) {
    if (settings.get(key) == settings.schema().find(key)->default_value) continue;
    problems.push_back(settings.problem(key, cat("applies only to the ", has_classes ? kTextKind : kClassKind,
                                                 " network. Remove it, or change model.network")));
  }
}

void validate_grn(const Settings& settings, std::vector<Problem>& problems) {
  const auto refuse = [&](const std::string& key, const std::string& why) {
    problems.push_back(settings.problem(key, why));
  };
  if (validate_tokenizer(settings, problems)) return;
  const auto options = settings.section<NetworkOptions>("model");
  refuse_keys_of_other_network(settings, problems);
  if (const std::string preset = settings.section<ModelConfig>("model").preset; !preset.empty()) {
    if (!has_preset(options.network, preset))
      return refuse("model.network",
                    cat("is ", options.network, ", which has no size ", preset, ". Remove it"));
    const std::string fault = draws_classes(settings) ? options.applied_to(class_preset(preset)).fault()
                                                      : options.applied_to(text_preset(preset)).fault();
    if (!fault.empty()) refuse(options.heads ? "model.heads" : "model.width", "does not fit: " + fault);
  }
  if (const auto fault = settings.section<SamplerOptions>("sample").fault())
    refuse("sample." + fault->first, fault->second);
  if (!draws_classes(settings)) return;
  if (settings.get("data.layout") != "square")
    refuse("data.layout", "must be square, as the class network has one size");
  for (const char* key : {"data.extra_squares", "data.other_resolutions"}) {
    if (!settings.get(key).empty()) refuse(key, "must be empty, as the class network has one size");
  }
  refuse_guidance_without_dropout(settings, problems);
}

}  // namespace

ClassArchitecture NetworkOptions::applied_to(ClassArchitecture base) const {
  const int64_t channels = base.latent_channels();
  if (!digits.empty()) base.method = digits == "bit" ? kBitMethod : kIndexMethod;
  base.hbq_round = rounds.value_or(base.hbq_round);
  base.digits = base.has_bits() ? base.hbq_round * channels : channels;
  base.depth = depth.value_or(base.depth);
  base.in_context_start = std::min(base.in_context_start, base.depth - 1);
  base.hidden_size = width.value_or(base.hidden_size);
  base.num_heads = heads.value_or(base.num_heads);
  base.bottleneck_dim = bottleneck.value_or(base.bottleneck_dim);
  return base;
}

TextArchitecture NetworkOptions::applied_to(TextArchitecture base) const {
  base.hbq_round = rounds.value_or(base.hbq_round);
  if (depth && *depth != base.depth) base.block_chunks = 1;
  base.depth = depth.value_or(base.depth);
  if (width) base.mlp_width = base.mlp_width * *width / base.embed_dim;
  base.embed_dim = width.value_or(base.embed_dim);
  if (heads && *heads != base.num_heads) base.num_heads = base.num_key_value_heads = *heads;
  if (!attention.empty()) base.attention = attention;
  return base;
}

std::optional<std::pair<std::string, std::string>> SamplerOptions::fault() const {
  if (guidance_low > guidance_high)
    return {{"guidance_low", cat("must be at most guidance_high, ", guidance_high)}};
  if (entropy_slope.has_value() == entropy_offset.has_value()) return {};
  return {{entropy_slope ? "entropy_slope" : "entropy_offset",
           "is one of a pair. Give both entropy_slope and entropy_offset, or neither to have them fitted"}};
}

void describe(Binder& binder, NetworkOptions& network) {
  binder.field("network", network.network)
      .choices({kClassKind, kTextKind, kTokenizerKind})
      .basic()
      .fixed()
      .help(
          "Whether it draws square pictures of classes, or pictures and clips from prompts, or is a "
          "tokenizer. Unset, as the "
          "preset or the starting weights have it; `tiny` can be either.");
  binder.field("digits", network.digits)
      .choices({"ind", "bit"})
      .fixed()
      .help(
          "What the class network predicts for each channel: its level, or that level's bits. Unset, that of "
          "the starting weights, or else `ind`.");
  binder.field("rounds", network.rounds)
      .between(1, 8)
      .fixed()
      .help(
          "Each channel is rounded to one of 2 to this power levels. Unset, that of the starting weights, or "
          "else 4.");
  describe_sizes(binder, network);
  binder.field("bottleneck", network.bottleneck)
      .between(1, 65536)
      .fixed()
      .help("Channels through which the class network reads a token's digits, in place of the preset's.");
  describe_classes(binder, network.classes);
  binder.field("attention", network.attention)
      .choices({"joint", "prefix"})
      .fixed()
      .help(
          "Whether text also attends to the picture, or only to text, as in the first releases. Unset, that "
          "of the starting weights, or else `joint`.");
  binder.field("text_encoder", network.text_encoder)
      .may_be_hub_name()
      .fixed()
      .help(
          "The UMT5 or Flan-T5 that reads the prompts, such as google/flan-t5-small. Unset, that of the "
          "model; `tiny` trains its own, on bytes.");
  binder.field("text_tokens", network.text_tokens)
      .between(1, 512)
      .fixed()
      .help("The length to which prompts are cut. Unset, the model's: 512, or 48 bytes for `tiny`.");
}

void describe(Binder& binder, RefineOptions& method) {
  binder.field("share_mean", method.share_mean)
      .between(-10, 10)
      .help(
          "Mean of the logit of the share of true digits in training. Lower spends more steps on noisier "
          "pictures.");
  binder.field("share_std", method.share_std)
      .label("Share spread")
      .between(0, 10)
      .help("Standard deviation of that logit. 0 draws the share uniformly instead.");
  binder.field("share_shift", method.share_shift)
      .between(0.01, 100)
      .help("Divides the odds of that share. 1 changes nothing.");
  binder.field("class_dropout", method.class_dropout)
      .between(0, 1)
      .help("The share of samples that the class network trains without their label, which guidance needs.");
  binder.field("length_power", method.length_power)
      .between(0, 1)
      .help(
          "The text network weighs a sample by its tokens to this power: with 0 a still counts as much as a "
          "clip, and with 1 every token counts the same.");
  binder.field("picture_share", method.picture_share)
      .between(0, 1)
      .help("The share of clips whose first frame is given, which trains image-to-video.");
}

void describe(Binder& binder, SamplerOptions& sampler) {
  binder.field("schedule", sampler.schedule)
      .choices({"linear", "cosine", "entropy"})
      .help(
          "How the share of kept digits grows. `entropy` gives a sample fewer steps, the surer the network "
          "is of it.");
  binder.field("temperature", sampler.temperature)
      .between(0.01, 100)
      .help("Divides the logits. Lower draws the likelier digits, with less variety.");
  binder.field("shift", sampler.shift)
      .between(0.01, 100)
      .help("Above 1, more of the steps are taken at high noise.");
  binder.field("guidance_low", sampler.guidance_low)
      .between(-100, 1)
      .help(
          "The share of kept digits above which guidance applies. A negative value raises guidance gradually "
          "instead, and later the lower it is.");
  binder.field("guidance_high", sampler.guidance_high)
      .between(0, 1)
      .help("The share from which it no longer applies.");
  binder.field("entropy_warmup", sampler.entropy_warmup)
      .label("Steps before measuring entropy")
      .between(0, 10'000)
      .help("The steps that every sample takes before `entropy` decides how many more it gets.");
  binder.field("entropy_slope", sampler.entropy_slope)
      .between(0, 1e9)
      .help(
          "It gets this times its entropy, which is from 0 to 1, plus `entropy_offset`. Unset, both are "
          "fitted to the samples being drawn.");
  binder.field("entropy_offset", sampler.entropy_offset).between(-1e9, 1e9).help("See `entropy_slope`.");
  binder.field("min_steps", sampler.min_steps)
      .label("Fewest steps")
      .between(1, 10'000)
      .help("The fewest steps that `entropy` gives a sample, in all.");
}

FamilySpec spec() {
  std::vector<std::string> presets = preset_names();
  presets.insert(presets.end(), kTokenizerPresets.begin(), kTokenizerPresets.end());
  return {.name = kGrn,
          .title = "GRN",
          .presets = presets,
          .methods = {"refine", kTokenizerKind},
          .export_formats = {"grn", "folder"},
          .lora_targets = {"attn.qkv", "attn.proj"},
          .reads_text = true,
          .makes_clips = true,
          .hub_parts = {kConfigFile},
          .add_fields = add_grn_fields,
          .apply_defaults = apply_grn_defaults,
          .validate = validate_grn,
          .recognises = is_published,
          .has_classes = draws_classes};
}

}  // namespace calotype::grn
