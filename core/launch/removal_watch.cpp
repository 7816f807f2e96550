#include "core/launch/removal_watch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

std::atomic<bool> is_watching_for_removal = false;

/// A file system that fails to answer, or a folder that was only moved, must not end a job.
bool is_removed(const File& file, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  if (::fstat(file.descriptor(), &held) != 0 || held.st_nlink > 0) return false;
  return ::stat(path.c_str(), &named) == 0 ? named.st_ino != held.st_ino : errno == ENOENT;
}

}  // namespace

void exit_if_run_is_removed(const RunFolder& run) {
  if (is_watching_for_removal.exchange(true)) return;
  // It makes only system calls, since a supervisor forks beside it.
  auto watch = [lock = File(run.lock_file(), O_RDONLY), lock_path = run.lock_file(),
                identity = File(run.identity_file(), O_RDONLY), identity_path = run.identity_file(),
                message =
                    cat("\nerror: ", printable(run.path().string()), " was removed, so its job ends.\n")] {
    while (!is_removed(lock, lock_path) || !is_removed(identity, identity_path))
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (!is_watching_for_removal) return;
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
    ::_exit(kExitFailure);
  };
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);  // signals are for the other threads
  std::thread(std::move(watch)).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void expect_removal() {
  is_watching_for_removal = false;
}

}  // namespace calotype
