#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/json.h"

namespace calotype {

/// The other machine cannot be reached, or no longer. The message says why, and what may help.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One end of a conversation: lines of JSON, each followed by as many raw bytes as it announces. It does not
/// own its descriptors. Everything throws ConnectionError once the other end has gone.
class Channel {
 public:
  Channel(int input, int output) : input_(input), output_(output) {}

  /// How long a read may hear nothing; 0 is for ever.
  void set_patience(int seconds) { patience_seconds_ = seconds; }

  void send(const Json& message) const;
  void send_bytes(std::string_view bytes) const;
  Json receive();
  std::string receive_line();
  std::string receive_bytes(size_t count);

 private:
  void fill();

  int input_;
  int output_;
  int patience_seconds_ = 0;
  std::string buffer_;
};

}  // namespace calotype
