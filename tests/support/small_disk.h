#pragma once

#include <sched.h>
#include <sys/mount.h>

#include <optional>

#include "core/base/files.h"
#include "core/base/text.h"

namespace calotype::test {

/// A real file system of a few megabytes, mounted where only this process and its later children see it.
class SmallDisk {
 public:
  SmallDisk(fs::path folder, int megabytes) : folder_(std::move(folder)) {
    create_folders(folder_);
    is_mounted_ = ::unshare(CLONE_NEWNS) == 0 &&
                  ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                  ::mount("tmpfs", folder_.c_str(), "tmpfs", 0, cat("size=", megabytes, "m").c_str()) == 0;
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() {
    if (is_mounted_) ::umount2(folder_.c_str(), MNT_DETACH);
  }

  /// Why there is none, if there is none.
  std::optional<std::string> obstacle() const {
    return is_mounted_ ? std::nullopt : std::optional<std::string>("mounting a small file system needs root");
  }
  const fs::path& path() const { return folder_; }

 private:
  fs::path folder_;
  bool is_mounted_ = false;
};

}  // namespace calotype::test
