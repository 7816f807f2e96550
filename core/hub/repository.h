#pragma once

#include <string>
#include <vector>

#include "core/hub/cache.h"
#include "core/hub/fetch.h"
#include "core/hub/http.h"
#include "core/hub/settings.h"

namespace calotype {

/// A repository's files at one commit.
struct HubListing {
  std::string commit;
  std::vector<std::string> files;
};

/// A model on the server. Nothing that the server says becomes a path before it has been checked.
class HubRepository {
 public:
  /// `name` is owner/name.
  HubRepository(std::string name, HubSettings settings, FetchOptions options);

  /// `patient` tries again after a failure of the network.
  HubListing list(const std::string& revision, bool patient) const;
  /// Puts a file in the commit's snapshot unless it is there, continuing an earlier try, and checks its hash.
  void fetch(const std::string& commit, const std::string& path) const;
  uint64_t size_of(const std::string& commit, const std::string& path) const {
    return describe(commit, path).size;
  }

 private:
  struct RemoteFile {
    std::string shown;  ///< owner/name/path
    std::string url;
    std::string hash;
    uint64_t size = 0;
  };

  HttpRequest request_for(const std::string& url, long timeout) const;
  void expect_success(const HttpReply& reply, const std::string& subject) const;
  RemoteFile describe(const std::string& commit, const std::string& path) const;
  void download(const RemoteFile& remote) const;
  void download_rest(const RemoteFile& remote, File& partial) const;
  /// Runs `action` until it throws no HubUnreachable, or has failed a few times without `progress` growing.
  void persist(const std::function<void()>& action, const std::function<uint64_t()>& progress = {}) const;

  std::string name_;
  HubSettings settings_;
  FetchOptions options_;
  HubCache cache_;
};

}  // namespace calotype
