#include "core/train/preview_edit.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/train/previews.h"

namespace calotype {
namespace {

fs::path subjects_file(const RunFolder& run) {
  return run.controls() / "previews.json";
}

}  // namespace

Json preview_subjects(const Settings& settings) {
  Json subjects = Json::object();
  for (const char* key : {"preview.count", "preview.labels", "preview.prompts", "preview.references"}) {
    if (settings.schema().find(key) != nullptr) subjects[key] = settings.get(key);
  }
  return subjects;
}

Json edited_subjects(const Json& edit, const Settings& settings, const Model& model) {
  if (model.reconstructs())
    throw InputError(
        "This run's previews reconstruct its own pictures. They have no prompt or class to change.");
  const auto typed = [&](const char* name) { return edit.value(name, std::vector<std::string>()); };
  const std::vector<std::string> prompts = typed("prompts");
  const std::vector<std::string> references = typed("references");
  const bool has_classes = model.description().class_count > 0;
  if (has_classes && !(prompts.empty() && references.empty()))
    throw InputError("This model draws classes and reads no prompt. Give --label.");
  if (!has_classes && !typed("labels").empty())
    throw InputError("This model reads text and has no classes. Give --prompt.");
  if (!references.empty() && !model.takes_references() && model.first_frame() == FirstFrame::Never)
    throw InputError("This model takes no pictures. Leave out --reference.");
  const auto most = static_cast<size_t>(settings.schema().find("preview.count")->maximum.value());
  if (std::max(prompts.size(), typed("labels").size()) > most)
    throw InputError(cat("A preview holds at most ", most, " pictures. Ask for fewer."));

  Json subjects = preview_subjects(settings);
  if (has_classes) {
    std::vector<int64_t> labels;
    for (const std::string& label : typed("labels"))
      labels.push_back(parse_label(label, model.description()));
    subjects["preview.labels"] = labels;
    subjects["preview.count"] = std::max(settings.get("preview.count").get<size_t>(), labels.size());
    return subjects;
  }
  if (!prompts.empty() || references.empty()) subjects["preview.prompts"] = prompts;
  if (subjects.contains("preview.references") && (edit.value("reset", false) || !references.empty()))
    subjects["preview.references"] = references;
  return subjects;
}

Settings with_subjects(Settings settings, const Json& subjects) {
  for (const auto& [key, value] : subjects.items()) settings.give(key, value, {"calotype preview"});
  return settings;
}

void note_subjects(const RunFolder& run, const Json& subjects) {
  create_folders(run.controls());
  write_file_atomically(subjects_file(run), to_json_text(subjects));
}

std::optional<Json> noted_subjects(const RunFolder& run) {
  return fs::exists(subjects_file(run))
             ? std::optional<Json>(std::in_place, read_json_file(subjects_file(run)))
             : std::nullopt;
}

}  // namespace calotype
