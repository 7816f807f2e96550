// The half of the family that needs no LibTorch. docs/adding-a-family.md explains it.
#include "core/config/flow_options.h"
#include "core/families/shared/spec_rules.h"

namespace calotype::toy {
namespace {

struct NetworkOptions {
  int64_t width = 64;
  int64_t depth = 3;
};

void describe(Binder& binder, NetworkOptions& network) {
  binder.field("width", network.width).between(8, 1024).fixed().help("Channels of a feature map.");
  binder.field("depth", network.depth).between(1, 64).fixed().help("Residual blocks.");
}

void add_toy_fields(Schema& schema) {
  add_fields<NetworkOptions>(schema, "model");
  add_fields<FlowOptions>(schema, "method");
}

void apply_toy_defaults(Settings& settings) {
  settings.set_default("optimizer.learning_rate", 2e-3);
  settings.set_default("sample.steps", 20);
}

void validate_toy(const Settings& settings, std::vector<Problem>& problems) {
  if (settings.get("sample.guidance") != 1)
    problems.push_back(settings.problem("sample.guidance", "must be 1, as Toy has no guidance"));
}

}  // namespace

FamilySpec spec() {
  return {.name = "toy",
          .title = "Toy",
          .presets = {kTinyPreset},
          .methods = {"flow"},
          .export_formats = {"folder"},
          .lora_targets = {"condition"},
          .add_fields = add_toy_fields,
          .apply_defaults = apply_toy_defaults,
          .validate = validate_toy,
          .recognises = [](const std::filesystem::path& path) { return is_folder_of(path, "toy"); }};
}

}  // namespace calotype::toy
