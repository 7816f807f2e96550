#include "core/remote/mirror.h"

#include <fcntl.h>

#include <map>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checkpoints/listing.h"
#include "core/remote/agent.h"
#include "core/run/checkpoint_marks.h"
#include "core/run/preview_index.h"
#include "core/run/status.h"

namespace calotype {
namespace {

File take_turn_to_write(const RunFolder& mirror) {
  return take_turn(mirror.path() / ".sync.lock");
}

Json describe_copy(const fs::path& file) {
  const uint64_t size = fs::exists(file) ? fs::file_size(file) : 0;
  return {{"size", size}, {"tail", tail_checksum(file, size)}};
}

/// A copy that starts again is a new file, by which its readers know to start again too.
File open_at(const fs::path& path, uint64_t size) {
  if (size == 0 && fs::exists(path) && !fs::is_empty(path)) fs::remove(path);
  File file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (file.size() != size) fs::resize_file(path, size);
  return file;
}

std::optional<int64_t> step_of_preview(std::string_view line) {
  if (!line.starts_with(R"({"type":"preview")")) return std::nullopt;
  try {
    return parse_json(line, "event").at("step").get<int64_t>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

/// A reader looks for a preview as soon as it sees the event, so the pictures come first.
void append_events(Session& session, const RunFolder& mirror, const RunFolder& original, File events,
                   std::string_view lines) {
  for (size_t start = 0; start < lines.size();) {
    const size_t length = std::min(lines.find('\n', start), lines.size() - 1) + 1 - start;
    if (const auto step = step_of_preview(lines.substr(start, length))) {
      events.write(lines.substr(0, start));
      lines.remove_prefix(std::exchange(start, 0));
      remove_staging_leftovers(mirror.previews());
      StagedFolder staged(preview_folder(mirror, *step));
      if (session.download(preview_folder(original, *step), staged.path())) staged.commit();
    }
    start += length;
  }
  events.write(lines);
}

}  // namespace

void create_mirror(const RunFolder& mirror, const std::vector<std::string>& hosts, const std::string& path,
                   const std::string& name) {
  create_folders(mirror.path());
  const Json status = {
      {"name", name}, {"state", "queued"}, {"reason", cat("Starting on ", join(hosts, ", "))}};
  MirrorLink{hosts, path, status, unix_time()}.write(mirror);
  mirror.write_identity();
  remember_run(mirror);
}

void set_mirror_hosts(const RunFolder& mirror, const std::vector<std::string>& hosts) {
  const File turn = take_turn_to_write(mirror);
  MirrorLink link = MirrorLink::read(mirror);
  link.hosts = hosts;
  link.write(mirror);
}

std::optional<RunFolder> find_mirror(const std::string& host, const std::string& path) {
  for (const RunStatus& run : list_runs()) {
    if (run.remote && run.remote->hosts.front() == host && run.remote->path == path)
      return RunFolder(run.path);
  }
  return std::nullopt;
}

RunFolder mirror_of(Session& session, const std::string& typed) {
  const std::string& host = session.host().name;
  const RemoteOutcome outcome = session.run({"status", "--json", "--", typed});
  const Json status = parse_json(outcome.out.empty() ? "{}" : outcome.out, "the status from " + host);
  if (outcome.status != kExitDone)
    throw InputError(cat("on ", host, ": ", status.value("error", outcome.err)));
  if (auto known = find_mirror(host, status.at("path"))) return *known;
  RunFolder mirror(new_run_path(status.at("name")));
  create_mirror(mirror, {host}, status.at("path"), status.at("name"));
  return mirror;
}

Host host_of(const RunFolder& mirror) {
  return find_host(MirrorLink::read(mirror).hosts.front());
}

bool advance_mirror(Session& session, const RunFolder& mirror) {
  const File turn = take_turn_to_write(mirror);
  MirrorLink link = MirrorLink::read(mirror);
  const RunFolder original(link.path);
  const bool is_launching = RunLock::is_held(mirror);
  Json have;
  for (const fs::path& file : {mirror.events_file(), mirror.log_file()})
    have[file.filename().string()] = describe_copy(file);
  const Json news =
      session.ask({{"do", "news"}, {"run", link.path}, {"have", have}, {"stamp", heard_stamp(mirror)}});
  if (news.contains("missing") && is_launching) return true;

  // All that the answer announced is taken off the line before anything can fail here, or more is asked.
  const Json files = news.value("files", Json::object());
  std::map<std::string, std::string> pieces;
  for (const auto& [name, piece] : files.items()) pieces[name] = session.receive_bytes(piece.at("bytes"));
  if (!link.problem.empty()) {  // a long catching up should not look like a lost connection
    link.problem.clear();
    link.is_caught_up = false;
    link.write(mirror);
  }
  link.is_caught_up = true;
  for (const fs::path& path : {mirror.log_file(), mirror.events_file()}) {
    const std::string name = path.filename();
    if (!files.contains(name)) continue;
    File file = open_at(path, files[name].at("from"));
    if (path == mirror.events_file()) {
      append_events(session, mirror, original, std::move(file), pieces[name]);
    } else {
      file.write(pieces[name]);
    }
    if (files[name].at("more")) link.is_caught_up = false;
  }
  const std::string config = news.value("config", "");
  if (!config.empty() && (!fs::exists(mirror.config_file()) || read_file(mirror.config_file()) != config))
    write_file_atomically(mirror.config_file(), config);
  if (news.contains("listing")) keep_heard_listing(mirror, news["listing"]);
  if (news.contains("missing")) {
    keep_heard_listing(mirror, {{"stamp", ""}, {"checkpoints", Json::array()}});
    link.status["state"] = state_name(RunState::Lost);
    link.status["reason"] = cat(link.hosts.front(), " has no run at ", link.path,
                                ": it was moved or removed, or it never started.");
    link.status["checkpoint_step"] = nullptr;
  } else {
    const Json name = link.status.value("name", Json(""));
    link.status = news.at("status");
    if (link.status.at("name") == original.path().filename().string()) link.status["name"] = name;
  }
  link.heard = unix_time();
  link.write(mirror);
  return link.is_caught_up;
}

void catch_up(Session& session, const RunFolder& mirror) {
  while (!advance_mirror(session, mirror)) continue;
}

void refresh_mirror(Session& session, const RunFolder& mirror) {
  try {
    catch_up(session, mirror);
  } catch (const std::exception& error) {
    note_problem(mirror, error.what());
  }
}

void note_problem(const RunFolder& mirror, const std::string& problem) {
  const File turn = take_turn_to_write(mirror);
  MirrorLink link = MirrorLink::read(mirror);
  if (std::exchange(link.problem, problem) != problem) link.write(mirror);
}

int with_host_of(const RunFolder& mirror, const std::function<int(Session&)>& work) {
  try {
    Session session(host_of(mirror));
    return work(session);
  } catch (const ConnectionError& error) {
    note_problem(mirror, error.what());
    throw;
  }
}

CheckpointFolder fetch_checkpoint(Session& session, const RunFolder& mirror, int64_t step,
                                  const ReportBytes& report) {
  const File turn = take_turn(mirror.path() / ".fetch.lock");
  const CheckpointFolder original = checkpoint_at(RunFolder(MirrorLink::read(mirror).path), step);
  CheckpointFolder fetched = checkpoint_at(mirror, step);
  const fs::path unfinished = mirror.checkpoints() / ".fetching";
  const CheckpointFolder partial(unfinished / step_folder_name(step));
  // Only the last copy that was cut off is kept.
  if (!fs::exists(partial.path())) fs::remove_all(unfinished);

  // A run that went back to an earlier checkpoint writes the same step again, so manifests are compared.
  const Json manifest = session.ask({{"do", "get"}, {"path", original.manifest_file().string()}});
  const auto has_manifest = [&](const CheckpointFolder& copy) {
    return copy.is_checkpoint() && manifest.value("text", "") == read_file(copy.manifest_file());
  };
  const bool is_gone = manifest.contains("missing");
  if ((is_gone || has_manifest(fetched)) && !fetched.find_damage()) return fetched;
  if (!is_gone && fetched.is_checkpoint() && !has_manifest(fetched) && is_pinned(fetched)) {
    throw InputError(cat(session.host().name, " has written step ", step,
                         " again, and the earlier copy here is pinned. Move ", fetched.path().string(),
                         " away to fetch the new one."));
  }
  if (!is_gone && !has_manifest(partial)) {
    fs::remove_all(unfinished);
    create_folders(partial.path());
    write_file(partial.manifest_file(), manifest.at("text").get<std::string>());
  }
  if (is_gone || !session.download(original.path(), partial.path(), report)) {
    throw InputError(cat(session.host().name, " has no checkpoint of step ", step,
                         ". Leave out --step for the newest; `calotype save` makes one."));
  }
  if (const auto damage = partial.find_damage()) {
    fs::remove_all(unfinished);
    throw std::runtime_error(cat("The checkpoint of step ", step, " arrived damaged, and was not kept: ",
                                 *damage, ". Fetch it again, or another with --step."));
  }
  StagedFolder staged(fetched.path());
  fs::rename(partial.path(), staged.path());
  staged.commit();
  fs::remove_all(unfinished);
  return fetched;
}

}  // namespace calotype
