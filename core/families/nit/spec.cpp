#include "core/families/nit/spec.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/families/nit/published.h"
#include "core/formats/weights.h"

namespace calotype::nit {
namespace {

void add_nit_fields(Schema& schema) {
  add_fields<NetworkOptions>(schema, "model");
  add_fields<FlowOptions>(schema, "method");
  add_fields<SolverOptions>(schema, "sample");
}

void apply_nit_defaults(Settings& settings) {
  // The authors' optimiser, which decays every parameter.
  settings.set_default("optimizer.betas", {0.9, 0.95});
  settings.set_default("optimizer.epsilon", 1e-6);
  settings.set_default("optimizer.no_decay", Json::array());
  if (settings.get("model.preset") == kTinyPreset) {
    settings.set_default("optimizer.learning_rate", 1e-3);
    settings.set_default("sample.steps", 20);
  } else {
    settings.set_default("data.resolution", 256);
    settings.set_default("data.batch_size", 16);
    settings.set_default("sample.guidance_high", 0.7);
  }
  if (!settings.was_given("model.path")) {
    settings.set_default("model.autoencoder",
                         settings.get("model.preset") == kTinyPreset ? kPixels : kPublishedAutoencoder);
  }
  settings.set_default("sample.guidance", settings.get("method.class_dropout") > 0 ? 2.0 : 1.0);
}

void validate_nit(const Settings& settings, std::vector<Problem>& problems) {
  const auto network = settings.section<NetworkOptions>("model");
  if (const Json& preset = settings.get("model.preset"); preset.is_string()) {
    if (const std::string fault = network.applied_to(preset_architecture(preset)).fault(); !fault.empty()) {
      problems.push_back(
          settings.problem(network.heads ? "model.heads" : "model.width", "does not fit: " + fault));
    }
  }
  const auto solver = settings.section<SolverOptions>("sample");
  if (solver.guidance_low > solver.guidance_high) {
    problems.push_back(settings.problem("sample.guidance_low",
                                        cat("must be at most guidance_high, ", solver.guidance_high)));
  }
  refuse_guidance_without_dropout(settings, problems);
}

bool is_nit(const fs::path& path) {
  return are_nit_weights(read_weights(path));
}

}  // namespace

Architecture NetworkOptions::applied_to(Architecture base) const {
  base.depth = depth.value_or(base.depth);
  base.encoder_depth = std::min(base.encoder_depth, base.depth);
  base.hidden_size = width.value_or(base.hidden_size);
  base.num_heads = heads.value_or(base.num_heads);
  if (!positions.empty()) base.positions = positions;
  return base;
}

void describe(Binder& binder, NetworkOptions& network) {
  describe_sizes(binder, network, "The width must be a multiple of four times this.");
  binder.field("positions", network.positions)
      .choices({"published", "grid"})
      .fixed()
      .help(
          "Rotary coordinates: the authors', which follow the picture only when it is square, or true rows "
          "and columns. "
          "Unset, `tiny` uses `grid` and other sizes `published`.");
  describe_classes(binder, network.classes);
}

void describe(Binder& binder, FlowOptions& flow) {
  binder.field("class_dropout", flow.class_dropout)
      .between(0, 1)
      .help("The share of samples trained without their label, which guidance needs.");
  binder.field("time_mean", flow.time_mean)
      .label("Noise level mean")
      .between(-10, 10)
      .help("Mean of the logit of the training noise level. Higher spends more steps on noisier pictures.");
  binder.field("time_std", flow.time_std)
      .label("Noise level spread")
      .between(0, 10)
      .help("Standard deviation of the logit of the training noise level.");
  binder.field("interpolation", flow.interpolation)
      .choices({"linear", "cosine"})
      .fixed()
      .help("The path from data to noise. Unset, that of the starting weights, or else `linear`.");
  binder.field("direction_weight", flow.direction_weight)
      .at_least(0)
      .help("Weight of the loss on the velocity's direction, beside its squared error.");
  binder.field("teacher", flow.teacher)
      .label("REPA teacher")
      .may_be_hub_name()
      .fixed()
      .help(
          "A frozen DINOv2 or RADIO whose features an early block learns to predict (REPA), such as "
          "facebook/dinov2-small. Unset, there is no such loss.");
  binder.field("teacher_weight", flow.teacher_weight)
      .label("REPA weight")
      .at_least(0)
      .help("Weight of the REPA loss. At 0 the teacher is not run.");
  binder.field("teacher_block", flow.teacher_block)
      .label("REPA block")
      .at_least(1)
      .fixed()
      .help("The block, from 1, that is aligned with the teacher, in place of the preset's.");
  binder.field("cache_teacher", flow.cache_teacher)
      .label("Cache the teacher's features")
      .help(
          "Keeps the teacher's features on disk, at 4 bytes for each of its channels and each token. For "
          "small datasets, without random crops.");
}

void describe(Binder& binder, SolverOptions& solver) {
  binder.field("solver", solver.solver)
      .choices({"ode", "heun", "sde"})
      .help("Euler steps, Heun's second-order steps at twice the cost, or Euler steps with fresh noise.");
  binder.field("guidance_low", solver.guidance_low)
      .between(0, 1)
      .help("The lowest noise level that is guided.");
  binder.field("guidance_high", solver.guidance_high)
      .between(0, 1)
      .help(
          "The highest noise level that is guided. Leaving the noisiest steps unguided keeps more variety.");
}

FamilySpec spec() {
  return {.name = "nit",
          .title = "NiT",
          .presets = preset_names(),
          .methods = {"flow"},
          .export_formats = {"nit", "folder"},
          .lora_targets = {"attn.qkv", "attn.proj"},
          .add_fields = add_nit_fields,
          .apply_defaults = apply_nit_defaults,
          .validate = validate_nit,
          .recognises = is_nit};
}

}  // namespace calotype::nit
