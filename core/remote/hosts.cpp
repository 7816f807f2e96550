#include "core/remote/hosts.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr int kHostsFormatVersion = 1;

/// Letters, digits and `others`. It never starts with a dash, so no program can take it for an option.
bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && !text.starts_with('-') && std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           others.find(letter) != std::string_view::npos;
  });
}

bool is_port(const std::string& text) {
  return text.size() <= 5 && text.find_first_not_of("0123456789") == std::string::npos &&
         std::stoi(text) >= 1 && std::stoi(text) <= 65535;
}

void check_host(const Host& host, const std::string& source) {
  const auto require = [&](bool holds, const char* key, const std::string& value, const char* allowed) {
    if (!holds) throw InputError(cat(source, key, " must be ", allowed, ", but is '", printable(value), "'"));
  };
  const auto is_machine = [](const std::string& part) { return is_word(part, "._-:"); };
  require(is_word(host.name, "._-"), "a host's name", host.name,
          "made of letters, digits, dots, dashes and underscores, with no dash in front");
  require(std::ranges::all_of(split(host.destination(), '@'), is_machine) &&
              std::ranges::count(host.address, ':') != 1,
          "address", host.address, "a name from your ssh config, or [user@]machine without a port");
  require(host.port.empty() || is_port(host.port), "port", host.port, "a number from 1 to 65535");
  require(host.node_address.empty() || is_machine(host.node_address), "node_address", host.node_address,
          "a machine's name or IP address");
}

void write_hosts(std::vector<Host> hosts) {
  std::ranges::sort(hosts, {}, &Host::name);
  Json list = Json::array();
  for (const Host& host : hosts) list.push_back(host.to_json());
  create_folders(hosts_file().parent_path());
  // Through a link, since people keep such files among their dotfiles.
  write_file_atomically(fs::weakly_canonical(hosts_file()),
                        to_json_text({{"format_version", kHostsFormatVersion}, {"hosts", list}}, 2) + "\n");
}

}  // namespace

const std::array<HostSetting, 7> kHostSettings = {{
    {&Host::address, "address", "Address", "user@machine; if empty, the name",
     "What you would type after ssh: user@machine, or a name from your ssh config."},
    {&Host::port, "port", "Port", "As ssh chooses", "The port of its SSH server."},
    {&Host::folder, "folder", "Folder there", "~/.local/share/calotype",
     "Where runs, copied datasets and the installation go. On a cluster, choose one that every node sees."},
    {&Host::program, "program", "Program there", "The installed one, or else the one on the PATH",
     "The path of calotype on the host."},
    {&Host::setup, "setup", "Setup command", "None",
     "A line of sh to run first at each connection, such as: . /etc/profile; module load slurm"},
    {&Host::node_address, "node_address", "Node address", "The address at which ssh arrives",
     "Where the other hosts of a job reach this one, when it is the first."},
    {&Host::ssh_config, "ssh_config", "SSH config", "~/.ssh/config",
     "A config file on this machine for ssh to read in place of yours."},
}};

std::string HostSetting::flag() const {
  return "--" + join(split(key, '_'), "-");
}

Json Host::to_json() const {
  Json json = {{"name", name}};
  for (const HostSetting& setting : kHostSettings) json[setting.key] = this->*setting.member;
  return json;
}

fs::path hosts_file() {
  const fs::path named = environment("XDG_CONFIG_HOME").value_or("");
  return (named.is_absolute() ? named : home_folder() / ".config") / "calotype" / "hosts.json";
}

std::vector<Host> read_hosts() {
  std::vector<Host> hosts;
  if (!fs::exists(hosts_file())) return hosts;
  const Json file = read_json_file(hosts_file());
  const std::string source = hosts_file().string() + ": ";
  try {
    if (const int version = file.at("format_version"); version > kHostsFormatVersion)
      throw InputError(cat(source, "format version ", version, " needs a newer Calotype."));
    for (const Json& entry : file.at("hosts")) {
      Host host{.name = entry.at("name")};
      for (const HostSetting& setting : kHostSettings) {
        const Json value = entry.value(setting.key, Json(""));
        host.*setting.member = value.is_number() ? value.dump() : value.get<std::string>();
      }
      check_host(host, source);
      hosts.push_back(std::move(host));
    }
  } catch (const Json::exception&) {
    throw InputError(source + "this is not a list of hosts. Correct it, or remove it and add them again.");
  }
  return hosts;
}

Host find_host(const std::string& name) {
  std::vector<std::string> names;
  for (const Host& host : read_hosts()) {
    if (host.name == name) return host;
    names.push_back(host.name);
  }
  const auto near = closest_match(name, names);
  throw InputError(cat("there is no host called '", printable(name), "'. ",
                       near ? cat("Did you mean '", *near, "'?")
                            : "Add it with `calotype host add NAME --address user@machine`."));
}

void save_host(const Host& host) {
  check_host(host, "");
  if (!host.ssh_config.empty() && !fs::exists(host.ssh_config))
    throw InputError(cat("ssh_config names ", printable(host.ssh_config), ", which does not exist"));
  std::vector<Host> hosts = read_hosts();
  std::erase_if(hosts, [&](const Host& known) { return known.name == host.name; });
  hosts.push_back(host);
  write_hosts(std::move(hosts));
}

void remove_host(const std::string& name) {
  find_host(name);
  std::vector<Host> hosts = read_hosts();
  std::erase_if(hosts, [&](const Host& known) { return known.name == name; });
  write_hosts(std::move(hosts));
}

}  // namespace calotype
