#include "core/remote/ssh.h"

#include <sys/socket.h>

#include <array>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr std::string_view kScriptStarts = "calotype: the script starts";
constexpr int kLoginSeconds = 120;
constexpr size_t kLinesQuoted = 3;

std::string last_lines(const std::string& printed) {
  std::vector<std::string> lines;
  for (const std::string& line : split(printed, '\n')) {
    if (!trim(line).empty()) lines.push_back(printable(trim(line)));
  }
  if (lines.size() > kLinesQuoted) lines.erase(lines.begin(), lines.end() - kLinesQuoted);
  return join(lines, " ");
}

/// The command by which the user would log in.
std::string plain_login(const Host& host) {
  return cat("`ssh ", host.ssh_config.empty() ? "" : cat("-F ", shell_quoted(host.ssh_config), " "),
             host.port.empty() ? "" : cat("-p ", host.port, " "), host.destination(), "`");
}

/// Says what went wrong and what may help, from what ssh printed.
[[noreturn]] void throw_explained(const Host& host, const std::string& printed) {
  const auto says = [&](const char* words) { return printed.find(words) != std::string::npos; };
  if (says("HOST IDENTIFICATION HAS CHANGED")) {
    throw LoginRefused(
        cat("The host key of ", host.name,
            " has changed: it was reinstalled, or another machine answers in its place. Ask its "
            "administrator before you trust the new key; ",
            plain_login(host), " shows it."));
  }
  if (says("Host key verification failed")) {
    throw LoginRefused(cat("The host key of ", host.name, " is not known yet. Run ", plain_login(host),
                           " once in a terminal, check the fingerprint and accept it."));
  }
  if (says("Permission denied (") || says("Too many authentication failures")) {
    throw LoginRefused(
        cat(host.name,
            " accepted none of your keys, and Calotype never asks for a password. Check the user "
            "name, add your key there with ssh-copy-id, or unlock it with ssh-add, until ",
            plain_login(host), " asks nothing."));
  }
  if (says("Could not resolve hostname")) {
    throw ConnectionError(cat("The address of ", host.name,
                              " was not found. Check its spelling, and your network or VPN. (",
                              last_lines(printed), ")"));
  }
  if (says("connect to host")) {
    throw ConnectionError(cat("Cannot reach ", host.name, ". Check that it is on, and your network or VPN. (",
                              last_lines(printed), ")"));
  }
  throw ConnectionError(cat("The connection to ", host.name, " ended. (", last_lines(printed), ")"));
}

}  // namespace

std::vector<std::string> ssh_command(const Host& host) {
  std::vector<std::string> command = {"ssh", "-T", "-x"};
  // Never ask, notice a dead line, and leave out what the config means for a login by hand.
  for (const char* option : {"BatchMode=yes", "ConnectTimeout=15", "ServerAliveInterval=5",
                             "ServerAliveCountMax=3", "ClearAllForwardings=yes", "RemoteCommand=none"}) {
    command.insert(command.end(), {"-o", option});
  }
  if (!host.ssh_config.empty()) command.insert(command.end(), {"-F", host.ssh_config});
  if (!host.port.empty()) command.insert(command.end(), {"-p", host.port});
  return command;
}

std::string remote_word(const std::string& path) {
  if (path == "~" || path.starts_with("~/")) return "\"$HOME\"" + shell_quoted(path.substr(1));
  return (path.starts_with('/') ? "" : "\"$HOME\"/") + shell_quoted(path);
}

std::string program_lookup(const Host& host) {
  if (!host.program.empty()) return "program=" + remote_word(host.program);
  return R"(program=$folder/source/build/bin/calotype; [ -x "$program" ] || program=$(command -v calotype || echo calotype))";
}

RemoteScript::RemoteScript(Host host, const std::string& script)
    : host_(std::move(host)), socket_(start_ssh()), channel_(socket_.descriptor(), socket_.descriptor()) {
  const std::string folder =
      host_.folder.empty() ? R"("${XDG_DATA_HOME:-$HOME/.local/share}"/calotype)" : remote_word(host_.folder);
  try {
    // In braces, so that sh has read all of it before it runs any. What follows it is then the script's.
    channel_.send_bytes(cat("{ eval ", shell_quoted(host_.setup), " </dev/null >&2 || ",
                            "{ echo 'Its setup command failed.' >&2; exit 1; }\n", "folder=", folder,
                            "\necho; echo '", kScriptStarts, "'\n", script, "\nexit; }\n"));
    channel_.set_patience(kLoginSeconds);
    while (channel_.receive_line() != kScriptStarts) continue;  // past whatever the login printed
    channel_.set_patience(0);
  } catch (const ConnectionError& symptom) {
    fail(symptom);
  }
}

File RemoteScript::start_ssh() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw IoError("connect to", host_.name, errno);
  File ours = File::adopt(ends[0], "ssh");
  const File theirs = File::adopt(ends[1], "ssh");
  std::vector<std::string> command = ssh_command(host_);
  command.insert(command.end(), {"--", host_.destination(), "sh"});
  ssh_.emplace(command, ToolStreams{ends[1], ends[1], errors_.descriptor()});
  return ours;
}

void RemoteScript::hang_up() const {
  ::shutdown(socket_.descriptor(), SHUT_RDWR);
}

std::string RemoteScript::last_words() const {
  return last_lines(errors_.text());
}

void RemoteScript::fail(const ConnectionError& symptom) {
  hang_up();
  ssh_.reset();
  const std::string printed = errors_.text();
  if (trim(printed).empty())
    throw ConnectionError(cat("The connection to ", host_.name, " ended: ", symptom.what(), "."));
  throw_explained(host_, printed);
}

}  // namespace calotype
