#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/base/files.h"

namespace calotype::test {

struct MockRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  ///< names in lower case
};

struct MockReply {
  int status = 200;
  std::map<std::string, std::string> headers;
  std::string body;
  size_t hang_up_after = std::string::npos;  ///< bytes of the body
};

/// HTTP on a free port of the loopback interface, one request at a time.
class MockServer {
 public:
  explicit MockServer(std::function<MockReply(const MockRequest&)> answer);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  const std::string& url() const { return url_; }
  /// Those since the last call.
  std::vector<MockRequest> take_requests();

 private:
  void serve(int connection);

  std::function<MockReply(const MockRequest&)> answer_;
  File socket_;
  std::string url_;
  std::mutex mutex_;
  std::vector<MockRequest> requests_;
  std::thread thread_;
};

/// The hub's protocol for the one model "acme/tiny". As on the real one, a JSON file is a redirect within the
/// hub, and any other a redirect to storage on another server.
class MockHub {
 public:
  MockHub();

  /// Makes a new commit.
  void publish(const std::map<std::string, std::string>& files);
  std::string commit() const;
  std::string hash_of(const std::string& path) const;
  /// Lets a test spoil the replies of both servers.
  void tamper(std::function<void(const MockRequest&, MockReply&)> change);

  MockServer& hub() { return *hub_; }
  MockServer& storage() { return *storage_; }

 private:
  MockReply answer(const MockRequest& request) const;

  mutable std::recursive_mutex mutex_;
  std::map<std::string, std::string> files_;
  int commits_ = 0;
  std::function<void(const MockRequest&, MockReply&)> change_;
  std::optional<MockServer> storage_;
  std::optional<MockServer> hub_;
};

/// Unsets every variable that steers the hub client.
void forget_hub_variables();

}  // namespace calotype::test
