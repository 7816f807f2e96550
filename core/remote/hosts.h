#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"

namespace calotype {

/// How to reach another machine, and where Calotype is on it. Keys and jump hosts are ssh's own business.
/// Everything but the name may be empty.
struct Host {
  std::string name;
  std::string address;
  std::string port;
  std::string ssh_config;
  std::string program;
  std::string folder;
  std::string setup;
  std::string node_address;

  /// What ssh is asked to connect to.
  const std::string& destination() const { return address.empty() ? name : address; }
  Json to_json() const;
  bool operator==(const Host&) const = default;
};

/// One setting of a profile. The file, the flags of `calotype host add` and the studio's form come from
/// these.
struct HostSetting {
  std::string Host::* member;
  const char* key;
  const char* label;
  const char* when_empty;
  const char* help;

  std::string flag() const;  ///< "--ssh-config"
};

extern const std::array<HostSetting, 7> kHostSettings;

fs::path hosts_file();
/// In the order of their names. Throws InputError if the file is damaged, or of a later format.
std::vector<Host> read_hosts();
/// Throws InputError if there is no such profile.
Host find_host(const std::string& name);
/// Adds a profile, or replaces the one of that name. Throws InputError for a value that cannot be right.
void save_host(const Host& host);
void remove_host(const std::string& name);

}  // namespace calotype
