#include "core/remote/remote_launch.h"

#include <algorithm>
#include <iostream>
#include <list>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/data_config.h"
#include "core/config/loader.h"
#include "core/remote/host_config.h"
#include "core/remote/mirror.h"
#include "core/run/status.h"

namespace calotype {
namespace {

using Sessions = std::list<Session>;

Sessions connect_to(const std::vector<std::string>& names) {
  std::vector<Host> hosts;
  hosts.reserve(names.size());
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw InputError(cat("--host ", printable(name), " is given twice."));
    hosts.push_back(find_host(name));
  }
  Sessions sessions;
  for (const Host& host : hosts) sessions.emplace_back(host);
  return sessions;
}

fs::path config_on(const Session& session, const fs::path& run) {
  return session.folder() / "configs" / (run.filename().string() + ".yaml");
}

/// Others may be launching into the same account.
std::string unique_mark() {
  return to_hex(hash_bytes(cat(host_name(), format_fixed(unix_time(), 6)))).substr(0, 8);
}

fs::path flags_file(const RunFolder& mirror) {
  return mirror.path() / "flags.json";
}

std::string master_of(Session& first) {
  std::string address = first.host().node_address;
  if (address.empty()) address = first.greeting().at("address");
  if (address.find(':') != std::string::npos) address = cat("[", address, "]");
  return cat(address, ":", first.ask({{"do", "port"}}).at("port").get<int>());
}

void start_nodes(Sessions& sessions, const fs::path& run, const std::vector<std::string>& flags) {
  const std::string master = sessions.size() > 1 ? master_of(sessions.front()) : "";
  int node = 0;
  try {
    for (Session& session : sessions) {
      std::vector<std::string> command = {"train", config_on(session, run), "--detach"};
      if (node == 0) command.insert(command.end(), {"--run", run});
      command.insert(command.end(), flags.begin(), flags.end());
      if (sessions.size() > 1)
        command.insert(command.end(),
                       {"--nodes", cat(sessions.size()), "--node-rank", cat(node), "--master", master});
      const RemoteOutcome outcome = session.run(command);
      throw_if_failed(outcome, session.host());
      std::cerr << outcome.err;
      ++node;
    }
  } catch (const std::exception&) {
    // The other machines end by themselves once the first has gone.
    if (node > 0) sessions.front().run({"stop", run, "--force"});
    throw;
  }
}

void check_has_ended(Session& session, const RunFolder& mirror) {
  catch_up(session, mirror);
  if (const RunState state = read_status(mirror).state; is_alive(state) || state == RunState::Queued) {
    throw InputError(cat(mirror.path().string(), " is ", state_name(state), " on ", session.host().name,
                         ". End that with `calotype stop` first."));
  }
}

/// Whether it is the mirror of a run to go on with.
bool check_mirror_folder(const RunFolder& mirror, const std::string& host) {
  if (is_mirror(mirror)) {
    const std::string home = MirrorLink::read(mirror).hosts.front();
    if (home == host) return true;
    throw InputError(cat(mirror.path().string(), " mirrors a run on ", home,
                         ". Name that host first, or give ", "--run another folder."));
  }
  if (fs::exists(mirror.path()) && !(fs::is_directory(mirror.path()) && fs::is_empty(mirror.path()))) {
    throw InputError(cat(mirror.path().string(), " is in use. With --host, --run names the mirror on this ",
                         "machine: give it a new or empty folder."));
  }
  return false;
}

/// The mirror is there before the job, so that a connection that drops in between loses nothing.
void start_mirrored(Sessions& sessions, const RunFolder& mirror, const std::vector<std::string>& flags) {
  const auto remember_flags = [&] {
    write_file_atomically(flags_file(mirror), to_json_text({{"flags", flags}}) + "\n");
  };
  try {
    start_nodes(sessions, MirrorLink::read(mirror).path, flags);
    remember_flags();
  } catch (const ConnectionError& error) {
    remember_flags();
    note_problem(mirror, error.what());
    throw ConnectionError(cat(error.what(), "\nThe run may have started. `calotype status ",
                              shell_quoted(mirror.path().string()), "` will tell."));
  }
}

}  // namespace

void throw_if_failed(const RemoteOutcome& outcome, const Host& host) {
  if (outcome.status == kExitDone) return;
  std::string message(trim(outcome.err));
  if (const size_t label = message.find("error: "); label != std::string::npos) message.erase(label, 7);
  message = cat("on ", host.name, ": ",
                message.empty() ? cat("calotype ended with status ", outcome.status) : message);
  if (outcome.status == kExitBadInput) throw InputError(message);
  throw std::runtime_error(message);
}

RunFolder launch_on_hosts(const RemoteLaunch& launch, const Catalog& catalog) {
  const bool goes_on = launch.mirror && check_mirror_folder(RunFolder(*launch.mirror), launch.hosts.front());
  Sessions sessions = connect_to(launch.hosts);
  const Settings settings =
      load_config(launch.config, launch.overrides, catalog_of(sessions.front(), catalog));
  if (launch.copies_data) check_data_can_be_copied(settings);
  if (launch.mirror) check_outside_dataset(settings, *launch.mirror, "--run");

  std::vector<std::string> excused = launch.copies_data ? dataset_keys() : std::vector<std::string>();
  if (goes_on) {
    check_has_ended(sessions.front(), RunFolder(*launch.mirror));
    excused.emplace_back("model.path");  // a run with a checkpoint no longer needs it
  }
  for (Session& session : sessions)
    check_on_host(session, settings, config_for_host(settings, session, launch.copies_data), excused);
  for (Session& session : sessions) {
    if (launch.copies_data) copy_data(session, settings);
  }

  const std::string name = settings.get("train.name");
  const bool had_folder = launch.mirror && fs::exists(*launch.mirror);
  RunFolder mirror(launch.mirror ? *launch.mirror : new_run_path(name));
  create_folders(mirror.path());
  const RunLock launching = RunLock::acquire(mirror);  // or a run that is not there yet would seem lost
  if (!goes_on) {
    const std::string folder = cat(mirror.path().filename().string().substr(0, 100), "-", unique_mark());
    create_mirror(mirror, launch.hosts, sessions.front().folder() / "runs" / folder, name);
  } else {
    set_mirror_hosts(mirror, launch.hosts);
  }
  try {
    for (Session& session : sessions) {
      session.put(config_on(session, MirrorLink::read(mirror).path),
                  config_for_host(settings, session, launch.copies_data));
    }
    start_mirrored(sessions, mirror, launch.flags);
  } catch (const ConnectionError&) {
    throw;
  } catch (const std::exception&) {
    if (!goes_on) remove_folder_atomically(mirror.path());
    if (had_folder) create_folders(mirror.path());
    throw;
  }
  refresh_mirror(sessions.front(), mirror);
  return mirror;
}

Json sweep_on_host(const RemoteLaunch& launch, const Catalog& catalog) {
  Session session(find_host(launch.hosts.front()));
  const Settings settings = load_config(launch.config, launch.overrides, catalog_of(session, catalog));
  if (launch.copies_data) check_data_can_be_copied(settings);
  const std::string config = config_for_host(settings, session, launch.copies_data);
  check_on_host(session, settings, config, launch.copies_data ? dataset_keys() : std::vector<std::string>());
  if (launch.copies_data) copy_data(session, settings);
  const fs::path file = config_on(session, "sweep-" + unique_mark());
  session.put(file, config);
  std::vector<std::string> command = {"sweep", file, "--json", "--runs",
                                      session.folder() / "runs" / file.stem()};
  command.insert(command.end(), launch.flags.begin(), launch.flags.end());
  const RemoteOutcome outcome = session.run(command);
  throw_if_failed(outcome, session.host());
  std::cerr << outcome.err;
  Json runs = parse_json(outcome.out, "the sweep on " + session.host().name);
  for (Json& run : runs) {
    if (run.at("path").is_null()) continue;
    const RunFolder mirror(new_run_path(run.at("name")));
    create_mirror(mirror, launch.hosts, run.at("path"), run.at("name"));
    refresh_mirror(session, mirror);
    run["path"] = mirror.path().string();
  }
  return runs;
}

void relaunch_on_hosts(const RunFolder& mirror, const std::vector<std::string>& flags) {
  const std::vector<std::string> earlier = read_json_file(flags_file(mirror)).at("flags");
  std::vector<std::string> merged;
  for (size_t at = 0; at + 1 < earlier.size(); at += 2) {
    if (earlier[at] == "--set" || std::ranges::count(flags, earlier[at]) == 0)
      merged.insert(merged.end(), {earlier[at], earlier[at + 1]});
  }
  merged.insert(merged.end(), flags.begin(), flags.end());
  Sessions sessions = connect_to(MirrorLink::read(mirror).hosts);
  const RunLock launching = RunLock::acquire(mirror);
  check_has_ended(sessions.front(), mirror);
  start_mirrored(sessions, mirror, merged);
  refresh_mirror(sessions.front(), mirror);
}

}  // namespace calotype
