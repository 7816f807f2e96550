#include "core/hub/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <exception>
#include <memory>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/hub/fetch.h"

namespace calotype {
namespace {

constexpr int kMostRedirects = 10;
constexpr long kLongestConnectSeconds = 30;
constexpr size_t kMostIgnoredBytes = 1'000'000;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

/// One request and its reply. libcurl is never left to follow a redirect, so who gets the token is decided
/// here.
class HttpExchange {
 public:
  HttpExchange(const HttpRequest& request, const std::string& url) : request_(request), url_(url) {
    if (!curl_) throw std::runtime_error("libcurl cannot start");
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_NOBODY, request.headers_only ? 1L : 0L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_USERAGENT, cat("calotype/", kVersion).c_str());
    set(CURLOPT_CONNECTTIMEOUT, std::min(request.timeout, kLongestConnectSeconds));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, request.timeout);
    if (request.first_byte > 0) set(CURLOPT_RANGE, cat(request.first_byte, "-").c_str());
    trust_named_certificates();
    add_header("Accept-Encoding: identity");  // so that lengths and ranges count the file's own bytes
    if (!request.token.empty() && origin_of(url) == origin_of(request.url)) {
      add_header("Authorization: Bearer " + request.token);
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_HEADERFUNCTION, &receive<&HttpExchange::take_header>);
    set(CURLOPT_WRITEFUNCTION, &receive<&HttpExchange::take_body>);
    set(CURLOPT_XFERINFOFUNCTION, &tick);
    set(CURLOPT_NOPROGRESS, 0L);
    for (const CURLoption data : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA})
      set(data, this);
  }

  const HttpReply& perform() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (code != CURLE_OK) throw HubUnreachable(cat(origin_of(url_), ": ", curl_easy_strerror(code)));
    return reply_;
  }

  /// Where the reply points, as a whole address; empty if it is no redirect.
  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &url);
    return url != nullptr ? url : "";
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void add_header(const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  void trust_named_certificates() {
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {  // the last wins
      if (const auto bundle = environment(name)) set(CURLOPT_CAINFO, bundle->c_str());
    }
    if (const auto folder = environment("SSL_CERT_DIR")) set(CURLOPT_CAPATH, folder->c_str());
  }

  void take_header(std::string_view line) {
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &reply_.status);
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    reply_.headers[lower_ascii(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }

  void take_body(std::string_view bytes) {
    if (reply_.status / 100 == 2 && request_.on_body) {
      request_.on_body(reply_, bytes);
      return;
    }
    ignored_bytes_ += bytes.size();
    if (ignored_bytes_ > kMostIgnoredBytes) throw HubUnreachable(origin_of(url_) + ": an endless reply");
  }

  /// Exceptions must not unwind through libcurl, so one is held until the transfer has ended.
  template <class Action>
  bool attempt(const Action& action) {
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  template <auto Take>
  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* context) {
    auto& self = *static_cast<HttpExchange*>(context);
    return self.attempt([&] { (self.*Take)({bytes, count}); }) ? count : 0;
  }

  static int tick(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    auto& self = *static_cast<HttpExchange*>(context);
    const bool goes_on = self.attempt([&] {
      if (self.request_.cancelled && self.request_.cancelled()) throw FetchCancelled();
    });
    return goes_on ? 0 : 1;
  }

  const HttpRequest& request_;
  std::string url_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  HttpReply reply_;
  size_t ignored_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::string HttpReply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpReply send_request(const HttpRequest& request) {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  std::string url = request.url;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    HttpExchange exchange(request, url);
    const HttpReply& reply = exchange.perform();
    const std::string next = exchange.redirect();
    if (next.empty() || (request.is_answer && request.is_answer(reply))) return reply;
    if (!next.starts_with("https://") && !(next.starts_with("http://") && url.starts_with("http://"))) {
      throw HubUnreachable(origin_of(url) + ": a redirect to an unsafe kind of address");
    }
    url = next;
  }
  throw HubUnreachable(origin_of(request.url) + ": redirects without end");
}

std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return "a malformed address";
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_NO_DEFAULT_PORT);
    const CurlText owner(text, curl_free);
    return lower_ascii(text != nullptr ? text : "");
  };
  const std::string port = part(CURLUPART_PORT);
  return cat(part(CURLUPART_SCHEME), "://", part(CURLUPART_HOST), port.empty() ? "" : ":", port);
}

std::string url_escaped(std::string_view text) {
  const std::string whole(text);
  return CurlText(curl_easy_escape(nullptr, whole.c_str(), static_cast<int>(whole.size())), curl_free).get();
}

}  // namespace calotype
