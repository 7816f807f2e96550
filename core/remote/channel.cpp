#include "core/remote/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kLongestLine = size_t{1} << 26;

}  // namespace

void Channel::send(const Json& message) const {
  send_bytes(to_json_text(message) + "\n");
}

void Channel::send_bytes(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t put = ::send(output_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (put < 0 && errno == ENOTSOCK) put = ::write(output_, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) throw ConnectionError("the other end closed it");
    if (put > 0) bytes.remove_prefix(put);
  }
}

Json Channel::receive() {
  return parse_json(receive_line(), "what the other machine sent");
}

std::string Channel::receive_line() {
  size_t searched = 0;
  while (buffer_.find('\n', searched) == std::string::npos) {
    searched = buffer_.size();
    if (searched > kLongestLine) throw ConnectionError("it sent something other than an answer");
    fill();
  }
  std::string line = receive_bytes(buffer_.find('\n', searched) + 1);
  line.pop_back();
  return line;
}

std::string Channel::receive_bytes(size_t count) {
  while (buffer_.size() < count) fill();
  std::string bytes = buffer_.substr(0, count);
  buffer_.erase(0, count);
  return bytes;
}

void Channel::fill() {
  pollfd waiting{.fd = input_, .events = POLLIN};
  if (patience_seconds_ > 0 && TEMP_FAILURE_RETRY(::poll(&waiting, 1, patience_seconds_ * 1000)) == 0)
    throw ConnectionError(cat("nothing has come for ", format_duration(patience_seconds_)));
  std::array<char, 65536> piece;
  const ssize_t got = TEMP_FAILURE_RETRY(::read(input_, piece.data(), piece.size()));
  if (got <= 0) throw ConnectionError("the other end closed it");
  buffer_.append(piece.data(), got);
}

}  // namespace calotype
