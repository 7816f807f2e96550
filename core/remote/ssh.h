#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/tool.h"
#include "core/remote/channel.h"
#include "core/remote/hosts.h"

namespace calotype {

/// The system's ssh with our options, up to but without the destination. None of them concerns trust: host
/// keys are checked as the user's config says.
std::vector<std::string> ssh_command(const Host& host);

/// The host answered, but its key or ours was not accepted.
class LoginRefused : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

/// A path on a host as a word of sh. A leading `~` is the home folder there, and all else is text.
std::string remote_word(const std::string& path);

/// A line of sh that sets $program to the host's `calotype`, which may not exist.
std::string program_lookup(const Host& host);

/// A script that runs in `sh` on a host. The login shell is given nothing but the word `sh`, and the script
/// travels on standard input, so it does not matter how that shell would quote. The script starts after the
/// profile's setup command, with the profile's folder in $folder, and has the channel to itself.
class RemoteScript {
 public:
  /// Returns once the script has started. Throws ConnectionError.
  RemoteScript(Host host, const std::string& script);

  const Host& host() const { return host_; }
  Channel& channel() { return channel_; }
  /// Makes every use of the channel fail.
  void hang_up() const;
  /// The end of what ssh and the script have written to standard error.
  std::string last_words() const;
  /// Ends the connection, and throws a ConnectionError that says what is known of why it broke.
  [[noreturn]] void fail(const ConnectionError& symptom);

 private:
  File start_ssh();

  Host host_;
  Capture errors_;
  std::optional<Tool> ssh_;
  File socket_;
  Channel channel_;
};

}  // namespace calotype
