#include "core/hub/repository.h"

#include <fcntl.h>

#include <functional>
#include <utility>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/weights.h"
#include "core/hub/checksum.h"

namespace calotype {
namespace {

constexpr size_t kLargestListing = 100'000'000;
constexpr int kMostFruitlessTries = 4;
constexpr double kLongestAskedWait = 300;  // seconds: the window of the hub's rate limits

/// The server has said when to ask again.
struct HubBusy : HubUnreachable {
  HubBusy(const std::string& message, double wait) : HubUnreachable(message), seconds(wait) {}
  double seconds;
};

/// From a header's `W/"0a1b"` or `"0a1b"`.
std::string hash_in_etag(std::string etag) {
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

/// From `RateLimit: "api";r=0;t=55`, which every reply has and which counts once nothing remains, or from
/// `Retry-After: 55`.
std::optional<uint64_t> seconds_to_wait(const HttpReply& reply) {
  std::string limit = reply.header("ratelimit");
  std::erase(limit, ' ');
  const std::string_view spent = ";r=0;t=";
  const size_t found = limit.find(spent);
  if (reply.status != 429 || found == std::string::npos)
    return number_in<uint64_t>(reply.header("retry-after"));
  const std::string rest = limit.substr(found + spent.size());
  return number_in<uint64_t>(rest.substr(0, rest.find_first_of(";,")));
}

std::optional<HubListing> parse_listing(const std::string& body) {
  try {
    const Json facts = parse_json(body, "");
    HubListing listing = {.commit = facts.at("sha").get<std::string>()};
    for (const Json& file : facts.at("siblings")) listing.files.push_back(file.at("rfilename"));
    std::erase_if(listing.files, std::not_fn(stays_inside_folder));
    return is_hash(listing.commit, HubHash::GitSha1) ? std::optional(listing) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

HubRepository::HubRepository(std::string name, HubSettings settings, FetchOptions options)
    : name_(std::move(name)),
      settings_(std::move(settings)),
      options_(std::move(options)),
      cache_(settings_.cache, name_) {}

HttpRequest HubRepository::request_for(const std::string& url, long timeout) const {
  return {.url = url, .token = settings_.token, .timeout = timeout, .cancelled = options_.cancelled};
}

// The server's own words are never repeated: they may quote the request, token and all.
void HubRepository::expect_success(const HttpReply& reply, const std::string& subject) const {
  if (reply.status / 100 == 2) return;
  const std::string server = origin_of(settings_.endpoint);
  const std::string code = reply.header("x-error-code");
  const char* advice = settings_.token.empty()
                           ? "set HF_TOKEN to an access token of your account"
                           : "check that the token in HF_TOKEN or the token file is valid and may read it";
  if (code == "GatedRepo") {
    throw InputError(
        cat(name_, " is a gated model. Accept its terms at ", server, "/", name_, ", and ", advice, "."));
  }
  if (code == "RevisionNotFound") {
    throw InputError(cat(subject, " does not exist: the model has no such branch, tag or commit."));
  }
  if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
    throw InputError(cat(subject, " is neither a file or folder here, nor available from ", server,
                         " (status ", reply.status, "). Check the spelling. If the model is private, ",
                         advice, "."));
  }
  const std::string failure = cat(server, ": status ", reply.status);
  if (const auto seconds = seconds_to_wait(reply))
    throw HubBusy(failure, std::min(static_cast<double>(*seconds), kLongestAskedWait) + 1);
  throw HubUnreachable(failure);
}

void HubRepository::persist(const std::function<void()>& action,
                            const std::function<uint64_t()>& progress) const {
  uint64_t furthest = progress ? progress() : 0;
  for (int failures = 0;;) {
    double asked_wait = 0;
    try {
      action();
      return;
    } catch (const HubUnreachable& error) {
      if (const auto* busy = dynamic_cast<const HubBusy*>(&error)) asked_wait = busy->seconds;
      if (progress && progress() > furthest) {
        furthest = progress();
        failures = 0;
      }
      if (++failures == kMostFruitlessTries) throw;
    }
    wait_unless_cancelled(std::max(asked_wait, 0.5 * (failures - 1) * (failures - 1)), options_.cancelled);
  }
}

HubListing HubRepository::list(const std::string& revision, bool patient) const {
  std::string body;
  HttpRequest request =
      request_for(cat(settings_.endpoint, "/api/models/", name_, "/revision/", url_escaped(revision)),
                  settings_.question_timeout);
  request.on_body = [&](const HttpReply& /*reply*/, std::string_view bytes) {
    body += bytes;
    if (body.size() > kLargestListing)
      throw HubUnreachable(origin_of(request.url) + ": an endless list of files");
  };
  const auto ask = [&] {
    body.clear();
    expect_success(send_request(request), revision == "main" ? name_ : cat(name_, "@", revision));
  };
  patient ? persist(ask) : ask();
  const std::optional<HubListing> listing = parse_listing(body);
  const bool is_pinned = is_hash(revision, HubHash::GitSha1);
  if (!listing || (is_pinned && listing->commit != revision)) {
    throw HubUnreachable(origin_of(request.url) + ": an answer that is not the model's list of files");
  }
  return *listing;
}

HubRepository::RemoteFile HubRepository::describe(const std::string& commit, const std::string& path) const {
  RemoteFile remote = {.shown = cat(name_, "/", path),
                       .url = cat(settings_.endpoint, "/", name_, "/resolve/", commit)};
  for (const std::string& part : split(path, '/')) remote.url += "/" + url_escaped(part);

  // A large file is a redirect to storage, and only that redirect carries its SHA-256.
  HttpRequest request = request_for(remote.url, settings_.question_timeout);
  request.headers_only = true;
  request.is_answer = [](const HttpReply& reply) {
    return reply.headers.contains("x-linked-etag") && reply.headers.contains("x-linked-size");
  };
  HttpReply reply;
  persist([&] {
    reply = send_request(request);
    if (reply.status / 100 != 3 || !request.is_answer(reply)) expect_success(reply, remote.shown);
  });
  const auto either = [&](const char* first, const char* second) {
    return reply.header(reply.headers.contains(first) ? first : second);
  };
  remote.hash = hash_in_etag(either("x-linked-etag", "etag"));
  const std::optional<uint64_t> size = number_in<uint64_t>(either("x-linked-size", "content-length"));
  if (!size || (!is_hash(remote.hash, HubHash::GitSha1) && !is_hash(remote.hash, HubHash::Sha256))) {
    throw HubUnreachable(cat(origin_of(remote.url), ": no size and checksum for ", path));
  }
  remote.size = *size;
  return remote;
}

void HubRepository::download_rest(const RemoteFile& remote, File& partial) const {
  uint64_t done = partial.size();
  if (done == remote.size) return;
  HttpRequest request = request_for(remote.url, settings_.download_timeout);
  request.first_byte = done;
  bool has_started = false;
  request.on_body = [&](const HttpReply& reply, std::string_view bytes) {
    if (!std::exchange(has_started, true) && reply.status != 206) {  // the server starts over
      fs::resize_file(partial.path(), 0);
      done = 0;
    }
    if (bytes.size() > remote.size - done) {
      throw HubUnreachable(origin_of(remote.url) + ": more bytes than the file has");
    }
    partial.write_at(done, bytes);
    done += bytes.size();
    if (options_.on_progress)
      options_.on_progress({.file = remote.shown, .done = done, .total = remote.size});
  };
  expect_success(send_request(request), remote.shown);
  if (done < remote.size) throw HubUnreachable(origin_of(remote.url) + ": the download ended early");
}

void HubRepository::download(const RemoteFile& remote) const {
  const fs::path blob = cache_.blob(remote.hash);
  create_folders(blob.parent_path());
  File partial(blob.string() + ".incomplete", O_RDWR | O_CREAT);
  if (partial.size() > remote.size) fs::resize_file(partial.path(), 0);
  const uint64_t room = free_disk_bytes(partial.path());
  if (remote.size - partial.size() > room) {
    throw InputError(cat(remote.shown, " needs ", format_bytes(static_cast<double>(remote.size)), ", but ",
                         settings_.cache.string(), " has ", format_bytes(static_cast<double>(room)),
                         " free. Make room, or set HF_HUB_CACHE to a folder on another disk."));
  }
  const HubHash kind = is_hash(remote.hash, HubHash::Sha256) ? HubHash::Sha256 : HubHash::GitSha1;
  // A mismatch may be the fault of bytes from an earlier try, so it earns one fresh download.
  for (int round = 0; round < 2; ++round) {
    persist([&] { download_rest(remote, partial); }, [&] { return partial.size(); });
    if (hub_hash(partial, kind) == remote.hash) {
      partial.sync();
      fs::rename(partial.path(), blob);
      return;
    }
    fs::resize_file(partial.path(), 0);
  }
  fs::remove(partial.path());
  throw HubUnreachable(
      cat(origin_of(remote.url), ": ", remote.shown, " twice arrived with the wrong checksum"));
}

void HubRepository::fetch(const std::string& commit, const std::string& path) const {
  const fs::path entry = cache_.snapshot(commit) / path;
  if (fs::exists(entry)) return;
  const RemoteFile remote = describe(commit, path);
  const File lock = cache_.lock(remote.hash, options_.cancelled);
  if (fs::exists(entry)) return;  // whoever held the lock fetched it
  if (!fs::exists(cache_.blob(remote.hash))) download(remote);
  cache_.link(remote.hash, commit, path);
}

}  // namespace calotype
