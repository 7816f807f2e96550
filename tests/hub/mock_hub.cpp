#include "tests/hub/mock_hub.h"

#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <utility>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/hub/checksum.h"

namespace calotype::test {
namespace {

MockRequest parse_request(const std::string& text) {
  const std::vector<std::string> lines = split(text, '\n');
  const std::vector<std::string> words = split(lines[0], ' ');
  MockRequest request = {.method = words[0], .target = words.size() > 1 ? words[1] : ""};
  for (const std::string& line : lines) {
    const size_t colon = line.find(": ");
    if (colon != std::string::npos)
      request.headers[lower_ascii(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return request;
}

}  // namespace

MockServer::MockServer(std::function<MockReply(const MockRequest&)> answer)
    : answer_(std::move(answer)), socket_(File::adopt(::socket(AF_INET, SOCK_STREAM, 0), "socket")) {
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (::bind(socket_.descriptor(), generic, size) != 0 || ::listen(socket_.descriptor(), 16) != 0 ||
      ::getsockname(socket_.descriptor(), generic, &size) != 0) {
    throw IoError("listen on", "loopback", errno);
  }
  url_ = cat("http://127.0.0.1:", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int peer = 0; (peer = ::accept(socket_.descriptor(), nullptr, nullptr)) >= 0;) {
      serve(File::adopt(peer, "connection").descriptor());
    }
  });
}

MockServer::~MockServer() {
  ::shutdown(socket_.descriptor(), SHUT_RDWR);
  thread_.join();
}

std::vector<MockRequest> MockServer::take_requests() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {});
}

void MockServer::serve(int connection) {
  std::string text;
  while (!text.ends_with("\r\n\r\n")) {
    std::array<char, 4096> buffer{};
    const ssize_t got = ::recv(connection, buffer.data(), buffer.size(), 0);
    if (got <= 0) return;
    text.append(buffer.data(), got);
  }
  const MockRequest request = parse_request(text);
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
  }
  const MockReply reply = answer_(request);
  text = cat("HTTP/1.1 ", reply.status, " Mock\r\nConnection: close\r\nContent-Length: ", reply.body.size(),
             "\r\n");
  for (const auto& [name, value] : reply.headers) text += cat(name, ": ", value, "\r\n");
  text += "\r\n" + reply.body.substr(0, request.method == "HEAD" ? 0 : reply.hang_up_after);
  ::send(connection, text.data(), text.size(), MSG_NOSIGNAL);
}

MockHub::MockHub() {
  const auto tampered = [this](const MockRequest& request) {
    const std::scoped_lock lock(mutex_);
    MockReply reply = answer(request);
    if (change_) change_(request, reply);
    return reply;
  };
  storage_.emplace(tampered);
  hub_.emplace(tampered);
}

void MockHub::publish(const std::map<std::string, std::string>& files) {
  const std::scoped_lock lock(mutex_);
  files_ = files;
  ++commits_;
}

std::string MockHub::commit() const {
  const std::scoped_lock lock(mutex_);
  return zero_padded(commits_, 40);
}

std::string MockHub::hash_of(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  File file = File::adopt(::memfd_create("blob", 0), "blob");
  file.write(files_.at(path));
  return hub_hash(file, path.ends_with(".json") ? HubHash::GitSha1 : HubHash::Sha256);
}

void MockHub::tamper(std::function<void(const MockRequest&, MockReply&)> change) {
  const std::scoped_lock lock(mutex_);
  change_ = std::move(change);
}

MockReply MockHub::answer(const MockRequest& request) const {
  if (const std::string api = "/api/models/acme/tiny/revision/"; request.target.starts_with(api)) {
    const std::string revision = request.target.substr(api.size());
    if (revision != "main" && revision != "refs%2Fpr%2F1" && revision != commit()) {
      return {.status = 404, .headers = {{"X-Error-Code", "RevisionNotFound"}}};
    }
    Json listing = {{"sha", commit()}, {"siblings", Json::array()}};
    for (const auto& [path, bytes] : files_) listing["siblings"].push_back({{"rfilename", path}});
    return {.body = to_json_text(listing)};
  }
  for (const auto& [path, bytes] : files_) {
    if (request.target == cat("/acme/tiny/resolve/", commit(), "/", path)) {
      if (path.ends_with(".json")) return {.status = 307, .headers = {{"Location", "/content/" + path}}};
      return {.status = 302,
              .headers = {{"Location", cat(storage_->url(), "/content/", path)},
                          {"X-Linked-Etag", cat('"', hash_of(path), '"')},
                          {"X-Linked-Size", cat(bytes.size())}}};
    }
    if (request.target != "/content/" + path) continue;
    const std::string etag = path.ends_with(".json") ? hash_of(path) : "not-the-hash";
    if (!request.headers.contains("range"))
      return {.headers = {{"ETag", cat("W/\"", etag, '"')}}, .body = bytes};
    return {.status = 206, .body = bytes.substr(std::stoul(request.headers.at("range").substr(6)))};
  }
  return {.status = 401, .headers = {{"X-Error-Code", "RepoNotFound"}}};
}

void forget_hub_variables() {
  for (const char* name :
       {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN",
        "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN", "HF_ENDPOINT", "HF_HUB_OFFLINE",
        "TRANSFORMERS_OFFLINE", "http_proxy", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"}) {
    ::unsetenv(name);
  }
}

}  // namespace calotype::test
