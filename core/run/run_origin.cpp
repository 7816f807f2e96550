#include "core/run/run_origin.h"

#include <algorithm>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/run/event_line.h"

namespace calotype {
namespace {

void collect_checkpoints(const Json& value, std::vector<std::string>& found) {
  if (value.is_object()) {
    for (const Json& member : value) collect_checkpoints(member, found);
  }
  if (!value.is_string() || !matches_pattern(value, "*/checkpoints/step-*")) return;
  fs::path path = resolve_path(value);
  if (path.has_extension()) path = path.parent_path();
  if (std::ranges::count(found, path.string()) == 0) found.push_back(path);
}

std::optional<RunOrigin> origin_in(std::string_view line) {
  const std::optional<Json> event = parse_event(line);
  if (!event || event->at("type") != "start") return std::nullopt;
  try {
    const Json& model = event->at("started_from");
    return RunOrigin{model.is_null() ? "" : model.get<std::string>(), event->at("needs")};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

RunOrigin RunOrigin::of(const std::string& model, const Json& description) {
  return {model, checkpoints_named_in({{"start", model}, {"description", description}})};
}

std::optional<RunOrigin> RunOrigin::read(const RunFolder& run) {
  if (!fs::is_regular_file(run.events_file())) return std::nullopt;
  const MappedFile file(run.events_file());
  std::string_view events = file.bytes();
  for (size_t key = 0; (key = events.rfind(R"("started_from":)")) != std::string_view::npos;) {
    const size_t line = events.rfind('\n', key) + 1;
    if (auto origin = origin_in(events.substr(line, events.find('\n', key) - line))) return origin;
    events = events.substr(0, line);
  }
  return std::nullopt;
}

Json RunOrigin::event_fields() const {
  return {{"started_from", model.empty() ? Json() : Json(model)}, {"needs", needs}};
}

std::vector<std::string> checkpoints_named_in(const Json& description) {
  std::vector<std::string> found;
  collect_checkpoints(description, found);
  return found;
}

}  // namespace calotype
