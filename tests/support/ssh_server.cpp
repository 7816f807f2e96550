#include "tests/support/ssh_server.h"

#include <unistd.h>

#include <csignal>
#include <fstream>

#include "core/base/paths.h"
#include "core/base/programs.h"
#include "core/base/text.h"
#include "core/launch/socket.h"
#include "core/run/mirror_link.h"

namespace calotype::test {
namespace {

constexpr auto kSshd = "/usr/sbin/sshd";

std::string make_key(const fs::path& file) {
  const Outcome made = Process({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file}).wait();
  if (made.status != 0) throw std::runtime_error("ssh-keygen failed: " + made.err);
  return read_file(file.string() + ".pub");
}

/// The server's own processes below `parent`, and not what they run.
void kill_connections(pid_t parent) {
  std::ifstream children(cat("/proc/", parent, "/task/", parent, "/children"));
  for (pid_t child = 0; children >> child;) {
    std::string name;
    std::ifstream(cat("/proc/", child, "/comm")) >> name;
    if (!name.starts_with("sshd")) continue;
    ::kill(child, SIGSTOP);
    kill_connections(child);
    ::kill(child, SIGKILL);
  }
}

}  // namespace

std::optional<std::string> SshServer::obstacle() {
  for (const char* program : {kSshd, "ssh", "ssh-keygen", "rsync"}) {
    if (!find_program(program)) return cat(program, " is missing: install openssh-server and rsync");
  }
  return std::nullopt;
}

SshServer::SshServer(fs::path folder, const std::string& settings)
    : folder_(std::move(folder)), port_(local_port(listen_on(true, 0))) {
  create_folders(home());
  if (::geteuid() == 0) create_folders("/run/sshd");  // root's sshd insists on it
  write_file(known_hosts(), cat("[127.0.0.1]:", port_, " ", make_key(folder_ / "host_key")));
  write_file(authorized_keys(), make_key(folder_ / "user_key"));
  write_file(folder_ / "ssh_config",
             cat("HostName 127.0.0.1\nPort ", port_, "\nIdentityFile ", folder_ / "user_key",
                 "\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile ", known_hosts(),
                 "\nGlobalKnownHostsFile /dev/null\n"));
  write_file(
      folder_ / "sshd_config",
      cat("ListenAddress 127.0.0.1:", port_, "\nHostKey ", folder_ / "host_key", "\nAuthorizedKeysFile ",
          authorized_keys(), "\nPidFile ", folder_ / "pid", "\nSetEnv \"HOME=", home().string(),
          "\"\nStrictModes no\nUsePAM no\nPermitUserRC no\nAuthenticationMethods publickey\n", settings,
          "\n"));
  start();
}

SshServer::~SshServer() {
  cut();
  std::error_code absent;
  for (fs::recursive_directory_iterator at(home() / ".local/share/calotype/runs", absent); at != fs::end(at);
       at.increment(absent)) {
    if (!RunFolder(at->path()).is_run()) continue;
    run_calotype({"stop", at->path(), "--force"});
    at.disable_recursion_pending();
  }
}

Host SshServer::host(const std::string& name) const {
  return {.name = name, .ssh_config = folder_ / "ssh_config", .program = sibling_program("calotype")};
}

RunFolder SshServer::original_of(const RunFolder& mirror) {
  return RunFolder(MirrorLink::read(mirror).path);
}

void SshServer::start() {
  fs::remove(folder_ / "pid");
  sshd_.emplace(std::vector<std::string>{kSshd, "-D", "-f", folder_ / "sshd_config", "-E", folder_ / "log"});
  // It writes the file once it listens.
  if (!eventually([&] { return fs::exists(folder_ / "pid"); }, 60))
    throw std::runtime_error("sshd did not start: " + read_file(folder_ / "log"));
}

void SshServer::cut() {
  if (!sshd_) return;
  sshd_->signal(SIGSTOP);
  kill_connections(sshd_->pid());
  sshd_.reset();
}

}  // namespace calotype::test
