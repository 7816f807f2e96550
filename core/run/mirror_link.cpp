#include "core/run/mirror_link.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/status.h"

namespace calotype {
namespace {

fs::path link_file(const RunFolder& mirror) {
  return mirror.path() / "mirror.json";
}

InputError damaged_link(const RunFolder& mirror) {
  return InputError{cat(link_file(mirror).string(),
                        " is damaged. Remove its folder, and mirror the run again ",
                        "with `calotype sync RUN --host NAME`.")};
}

template <class Value>
std::optional<Value> value_unless_null(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null() ? std::optional(json[key].get<Value>()) : std::nullopt;
}

}  // namespace

RunStatus status_from_json(const Json& heard) {
  RunStatus status;
  for (int state = 0; state <= static_cast<int>(RunState::Lost); ++state) {
    if (heard.at("state") == state_name(static_cast<RunState>(state)))
      status.state = static_cast<RunState>(state);
  }
  status.reason = heard.value("reason", "");
  status.name = heard.value("name", "");
  status.device = heard.value("device", "");
  status.host = heard.value("host", "");
  status.attempt = heard.value("attempt", int64_t{0});
  status.step = heard.value("step", int64_t{0});
  status.total_steps = heard.value("total_steps", int64_t{0});
  status.time = heard.value("updated", 0.0);
  status.responsive = heard.value("responsive", true);
  status.loss = value_unless_null<double>(heard, "loss");
  status.seconds_per_step = value_unless_null<double>(heard, "seconds_per_step");
  status.checkpoint_step = value_unless_null<int64_t>(heard, "checkpoint_step");
  status.pid = value_unless_null<int64_t>(heard, "pid").value_or(0);
  status.slurm_job = value_unless_null<std::string>(heard, "slurm_job").value_or("");
  status.path = heard.value("path", "");
  return status;
}

MirrorLink MirrorLink::read(const RunFolder& mirror) {
  const Json json = read_json_file(link_file(mirror));
  try {
    check_format_version(json.at("format_version"), link_file(mirror));
    if (json.at("hosts").empty()) throw damaged_link(mirror);
    return {json.at("hosts"), json.at("path"),      json.at("status"),
            json.at("heard"), json.at("caught_up"), json.at("problem")};
  } catch (const Json::exception&) {
    throw damaged_link(mirror);
  }
}

void MirrorLink::write(const RunFolder& mirror) const {
  const Json json = {{"format_version", kRunFormatVersion},
                     {"hosts", hosts},
                     {"path", path},
                     {"status", status},
                     {"heard", heard},
                     {"caught_up", is_caught_up},
                     {"problem", problem}};
  write_file_atomically(link_file(mirror), to_json_text(json, 2) + "\n");
}

bool is_mirror(const RunFolder& run) {
  std::error_code unreadable;
  return fs::exists(link_file(run), unreadable);
}

Json RemoteStatus::to_json() const {
  return {{"hosts", hosts},
          {"path", path},
          {"connected", problem.empty()},
          {"problem", problem},
          {"heard", heard},
          {"caught_up", is_caught_up},
          {"fetched_step", fetched_step ? Json(*fetched_step) : Json()}};
}

RunStatus read_mirror_status(const RunFolder& mirror) {
  const RunIdentity identity = mirror.identity();
  const MirrorLink link = MirrorLink::read(mirror);
  RunStatus status;
  try {
    status = status_from_json(link.status);
  } catch (const Json::exception&) {
    throw damaged_link(mirror);
  }
  status.path = mirror.path();
  status.id = identity.id;
  status.created = identity.created;
  if (status.name.empty()) status.name = mirror.path().filename().string();
  status.remote = RemoteStatus{link.hosts, link.path, link.problem, link.heard, link.is_caught_up};
  if (const auto steps = steps_in(mirror.checkpoints()); !steps.empty())
    status.remote->fetched_step = steps.back();
  return status;
}

}  // namespace calotype
