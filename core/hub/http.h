#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace calotype {

struct HttpReply {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< names in lower case

  /// Empty if absent.
  std::string header(const std::string& name) const;
};

struct HttpRequest {
  std::string url;
  bool headers_only = false;
  uint64_t first_byte = 0;  ///< asked for; a reply of 200 rather than 206 starts at 0 all the same
  std::string token;        ///< sent only to the scheme, host and port of `url`
  long timeout = 0;         ///< seconds of silence
  /// Whether a redirect already holds the answer and need not be followed.
  std::function<bool(const HttpReply&)> is_answer;
  /// Given the body of a 2xx reply, piece by piece. It may throw.
  std::function<void(const HttpReply&, std::string_view)> on_body;
  std::function<bool()> cancelled;
};

/// Follows redirects, and honours the usual variables for proxies and certificates. Any status is a reply.
/// Throws FetchCancelled, or HubUnreachable with a reason that holds no address beyond a host's name.
HttpReply send_request(const HttpRequest& request);

/// "https://host:8443": an address without its password, path and query.
std::string origin_of(const std::string& url);
/// Escapes one part of a path.
std::string url_escaped(std::string_view text);

}  // namespace calotype
