#include "core/launch/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kLongestBacklog = 1 << 20;

/// The first of a host's addresses on which `use` succeeds.
template <class Use>
File open_socket(const char* action, const std::string& host, int port, const Use& use) {
  const std::string name = cat(host, ":", port);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), cat(port).c_str(), &hints, &found) != 0)
    throw IoError(action, name, EHOSTUNREACH);
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);
  int failure = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    File socket = File::adopt(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), name);
    if (socket.descriptor() >= 0 && use(socket.descriptor(), *address)) return socket;
    failure = errno;
  }
  throw IoError(action, name, failure);
}

std::pair<std::string, int> local_name(const File& socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (::getsockname(socket.descriptor(), address, &size) != 0 ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    throw IoError("find the address of", socket.path(), errno);
  }
  const std::string_view mapped = "::ffff:";  // an IPv4 address on an IPv6 socket
  const std::string text = host.data();
  return {text.starts_with(mapped) ? text.substr(mapped.size()) : text, std::stoi(port.data())};
}

}  // namespace

File listen_on(bool loopback_only, int port) {
  const auto listen = [](int socket, const addrinfo& address) {
    const int on = 1;
    const int off = 0;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (address.ai_family == AF_INET6) ::setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    return ::bind(socket, address.ai_addr, address.ai_addrlen) == 0 && ::listen(socket, SOMAXCONN) == 0;
  };
  if (loopback_only) return open_socket("listen on", kLoopback, port, listen);
  try {
    return open_socket("listen on", "::", port, listen);
  } catch (const IoError&) {
    return open_socket("listen on", "0.0.0.0", port, listen);
  }
}

std::optional<File> accept_within(const File& listener, double seconds) {
  pollfd wanted{listener.descriptor(), POLLIN};
  if (::poll(&wanted, 1, static_cast<int>(seconds * 1000)) != 1) return std::nullopt;
  const int accepted = ::accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
  if (accepted < 0) return std::nullopt;
  return File::adopt(accepted, listener.path());
}

File connect_to(const std::string& host, int port) {
  return open_socket("connect to", host, port, [](int socket, const addrinfo& address) {
    return ::connect(socket, address.ai_addr, address.ai_addrlen) == 0;
  });
}

std::string local_address(const File& socket) {
  return local_name(socket).first;
}

int local_port(const File& socket) {
  return local_name(socket).second;
}

bool is_loopback(const std::string& address) {
  return address.starts_with("127.") || address == "::1";
}

void LineSocket::send(const std::string& line) {
  if (outgoing_.size() < kLongestBacklog) outgoing_ += line + "\n";
  const ssize_t sent =
      ::send(socket_.descriptor(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) outgoing_.erase(0, sent);
}

std::optional<std::string> LineSocket::receive() {
  std::array<char, 4096> buffer{};
  while (incoming_.find('\n') == std::string::npos) {
    const ssize_t count = ::recv(socket_.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (count <= 0 || incoming_.size() > kLongestBacklog) {
      is_open_ = false;
      return std::nullopt;
    }
    incoming_.append(buffer.data(), count);
  }
  std::string line = incoming_.substr(0, incoming_.find('\n'));
  incoming_.erase(0, line.size() + 1);
  return line;
}

}  // namespace calotype
