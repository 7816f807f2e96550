// `calotype host ...`: the profiles of other machines.
#include <algorithm>
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/remote/install.h"
#include "core/remote/machine_report.h"
#include "core/remote/remote_launch.h"

namespace calotype {
namespace {

int list_hosts(const Command& command) {
  const std::vector<Host> hosts = read_hosts();
  Json list = Json::array();
  Table table = {{"NAME", "ADDRESS", "FOLDER"}};
  for (const Host& host : hosts) {
    list.push_back(host.to_json());
    table.push_back({host.name, host.destination() + (host.port.empty() ? "" : ", port " + host.port),
                     host.folder.empty() ? "default" : host.folder});
  }
  if (command.has("--json")) {
    print_json(list);
  } else if (hosts.empty()) {
    std::cout << "No hosts yet. Add one with `calotype host add NAME --address user@machine`.\n";
  } else {
    print_table(table);
  }
  return kExitDone;
}

int add_host(const Command& command) {
  Host host{.name = command.get("NAME")};
  for (const Host& known : read_hosts()) {
    if (known.name == host.name) host = known;
  }
  for (const HostSetting& setting : kHostSettings) {
    if (command.has(setting.flag())) host.*setting.member = trim(command.get(setting.flag()));
  }
  if (!host.ssh_config.empty()) host.ssh_config = resolve_path(host.ssh_config);
  save_host(host);
  if (command.has("--json")) {
    print_json(host.to_json());
  } else {
    std::cout << "Saved. Try it with: calotype host test " << host.name << "\n";
  }
  return kExitDone;
}

int forget_host(const Command& command) {
  remove_host(command.get("NAME"));
  if (command.has("--json")) {
    print_json({{"removed", command.get("NAME")}});
  } else {
    std::cout << "Removed the profile. Nothing on the host was touched.\n";
  }
  return kExitDone;
}

/// What `calotype doctor` says there, with the disk of the profile's folder.
Json examine(const Host& host) {
  Session session(host);
  const RemoteOutcome outcome = session.run({"doctor", "--json"});
  throw_if_failed(outcome, host);
  Json report = parse_json(outcome.out, "the report of " + host.name);
  report["host"] = host.name;
  report["machine"] = session.greeting().at("machine");
  report["runs"] = {{"path", (session.folder() / "runs").string()},
                    {"free_bytes", session.greeting().at("free_bytes")}};
  if (report.at("version") != kVersion) {
    report["problems"].push_back(cat("This machine has Calotype ", kVersion, ". `calotype host install ",
                                     host.name, "` makes the two equal."));
  }
  return report;
}

int test_host(const Command& command) {
  const Json report = examine(find_host(command.get("NAME")));
  if (command.has("--json")) {
    print_json(report);
  } else {
    print_machine_report(report);
  }
  return kExitDone;
}

int install_host(const Command& command) {
  install_on(find_host(command.get("NAME")),
             command.has("--source") ? resolve_path(command.get("--source")) : own_source_folder(),
             [](const std::string& line) { std::cerr << line + "\n"; });
  const Host host = find_host(command.get("NAME"));
  if (!host.program.empty()) {
    std::cerr << "warning: the profile's program is still " << printable(host.program)
              << ". To use the new one: "
              << "calotype host add " << host.name << " --program ''\n";
  }
  return test_host(command);
}

}  // namespace

void add_host_commands(Program& program) {
  Command& host = program.add("host", "Add, test and set up other machines, reached by SSH", list_hosts);
  host.examples(
      "  calotype host add lab --address me@lab.example.org\n"
      "  calotype host install lab\n"
      "  calotype train my.yaml --host lab --copy-data");
  const auto add = [&](const char* name, const char* summary, const Command::Action& action) -> Command& {
    Command& added = program.add(name, summary, action);
    added.value("NAME", "NAME", "What Calotype calls the host.");
    added.json_flag();
    return added;
  };
  Command& adding = add("host add", "Add a host, or change the given settings of one", add_host);
  for (const HostSetting& setting : kHostSettings)
    adding.value(setting.flag(), "TEXT", cat(setting.help, " [", setting.when_empty, "]"));
  program.add("host list", "List the hosts", list_hosts).json_flag();
  add("host remove", "Forget a host", forget_host);
  add("host test", "Connect, and show the version, GPUs, memory and disk there", test_host);
  add("host install", "Build Calotype there from this one's sources, without the studio", install_host)
      .value("--source", "DIR", "The sources to send. Default: those that this program was built from.");
}

}  // namespace calotype
