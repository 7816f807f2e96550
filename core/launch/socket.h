#pragma once

#include <optional>
#include <string>

#include "core/base/files.h"

// TCP, as far as ranks and their supervisors need it beside c10d. Failures are IoErrors.
namespace calotype {

inline const std::string kLoopback = "127.0.0.1";

/// On loopback, or else on every address. Port 0 takes a free one.
File listen_on(bool loopback_only, int port);
/// Nothing if nobody calls in time.
std::optional<File> accept_within(const File& listener, double seconds);
File connect_to(const std::string& host, int port);

/// Of this end of a socket.
std::string local_address(const File& socket);
int local_port(const File& socket);
bool is_loopback(const std::string& address);

/// A connection that carries lines of text, and never waits.
class LineSocket {
 public:
  explicit LineSocket(File socket) : socket_(std::move(socket)) {}

  const File& file() const { return socket_; }
  bool is_open() const { return is_open_; }
  /// Dropped if the other end has long stopped reading.
  void send(const std::string& line);
  std::optional<std::string> receive();

 private:
  File socket_;
  std::string incoming_;
  std::string outgoing_;
  bool is_open_ = true;
};

}  // namespace calotype
