#include "core/families/shared/spec_rules.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/hub/model_files.h"

namespace calotype {

void describe_sizes(Binder& binder, SizeOptions& sizes, const std::string& rule_for_heads) {
  binder.field("depth", sizes.depth)
      .between(1, 1000)
      .fixed()
      .help("Transformer blocks, in place of the preset's.");
  binder.field("width", sizes.width)
      .between(4, 65536)
      .fixed()
      .help("Channels of a token, in place of the preset's.");
  binder.field("heads", sizes.heads)
      .between(1, 1024)
      .fixed()
      .help(cat("Attention heads, in place of the preset's.", rule_for_heads.empty() ? "" : " ",
                rule_for_heads));
}

void describe_tiny_width(Binder& binder, std::optional<int64_t>& width) {
  binder.field("width", width)
      .between(32, 8192)
      .fixed()
      .help("Channels of a token of the `tiny` preset, in place of 128.");
}

void describe_classes(Binder& binder, std::optional<int64_t>& classes) {
  binder.field("classes", classes)
      .between(1, 1e6)
      .fixed()
      .help(
          "Classes in the label table, if more than the dataset has. Setting it to the starting weights' "
          "number keeps their table.");
}

void refuse_unless_tiny(const Settings& settings, const std::vector<std::string>& keys,
                        std::vector<Problem>& problems) {
  if (settings.get("model.preset") == kTinyPreset) return;
  for (const std::string& key : keys) {
    if (!settings.get(key).is_null())
      problems.push_back(settings.problem(key, "applies only to the `tiny` preset. Remove it"));
  }
}

void refuse_guidance_without_dropout(const Settings& settings, std::vector<Problem>& problems) {
  if (settings.get("method.class_dropout") == 0 && settings.get("sample.guidance") > 1) {
    problems.push_back(settings.problem(
        "sample.guidance",
        "must be 1 when method.class_dropout is 0, as guidance needs a model trained without labels too"));
  }
}

bool is_folder_of(const fs::path& folder, const std::string& family,
                  const std::vector<std::string>& pipeline_classes) {
  const auto says = [&](const char* file, const char* key, const std::vector<std::string>& values) {
    const Json json = fs::is_regular_file(folder / file) ? read_json_file(folder / file) : Json();
    const Json said = json.is_object() ? json.value(key, Json()) : Json();
    return said.is_string() && std::ranges::count(values, said.get<std::string>()) > 0;
  };
  return says(kPipelineIndex, "_class_name", pipeline_classes) || says(kOwnSettingsFile, "family", {family});
}

}  // namespace calotype
