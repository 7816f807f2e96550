#include "core/base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr std::string_view kStagingSuffix = ".partial";

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : fs::path(".");
}

void sync_path(const fs::path& path) {
  File(path, O_RDONLY).sync();
}

void rename_path(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw IoError("create", to, errno);
}

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace

File::File(fs::path path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)), path_(std::move(path)) {
  if (descriptor_ < 0) throw IoError((flags & O_CREAT) != 0 ? "write" : "open", path_, errno);
}

File File::adopt(int descriptor, fs::path path) {
  File file;
  file.descriptor_ = descriptor;
  file.path_ = std::move(path);
  if (::fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0) throw IoError("take over", file.path_, errno);
  return file;
}

File File::create(const fs::path& path) {
  return {path, O_WRONLY | O_CREAT | O_TRUNC};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

uint64_t File::size() const {
  struct stat facts{};
  if (::fstat(descriptor_, &facts) != 0) throw IoError("read", path_, errno);
  return facts.st_size;
}

std::string File::read_at(uint64_t offset, size_t most) const {
  std::string bytes(most, '\0');
  size_t done = 0;
  while (done < most) {
    const ssize_t got = ::pread(descriptor_, &bytes[done], most - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw IoError("read", path_, errno);
    if (got > 0) done += got;
  }
  bytes.resize(done);
  return bytes;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::write(descriptor_, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) throw IoError("write", path_, errno);
    if (put > 0) bytes.remove_prefix(put);
  }
}

void File::write_at(uint64_t offset, std::string_view bytes) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) throw IoError("write", path_, errno);
  write(bytes);
}

void File::sync() {
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) throw IoError("write", path_, errno);
}

MappedFile::MappedFile(const fs::path& path) {
  const File file(path, O_RDONLY);
  const uint64_t size = file.size();
  if (size == 0) return;
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (address == MAP_FAILED) throw IoError("read", path, fs::is_directory(path) ? EISDIR : errno);
  bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::release(std::string_view range) const {
  if (range.empty()) return;
  const size_t into_page = (range.data() - bytes_.data()) % ::sysconf(_SC_PAGESIZE);
  ::madvise(const_cast<char*>(range.data()) - into_page, range.size() + into_page, MADV_DONTNEED);
}

StagedFolder::StagedFolder(fs::path destination)
    : destination_(std::move(destination)), staging_(staging_path(destination_)) {
  remove_quietly(staging_);
  create_folders(staging_);
}

StagedFolder::~StagedFolder() {
  remove_quietly(staging_);
}

void StagedFolder::commit() {
  for (const auto& entry : fs::recursive_directory_iterator(staging_)) sync_path(entry.path());
  sync_path(staging_);
  // After an exchange the old folder has the staging name, and the destructor removes it.
  if (::renameat2(AT_FDCWD, staging_.c_str(), AT_FDCWD, destination_.c_str(), RENAME_EXCHANGE) != 0) {
    if (fs::exists(destination_)) remove_folder_atomically(destination_);
    rename_path(staging_, destination_);
  }
  sync_path(folder_of(destination_));
}

std::string read_file(const fs::path& path, size_t most) {
  const File file(path, O_RDONLY);
  std::string bytes;
  std::array<char, 65536> buffer;
  while (const ssize_t got = ::read(file.descriptor(), buffer.data(), buffer.size())) {
    if (got < 0 && errno != EINTR) throw IoError("read", path, errno);
    if (got > 0) bytes.append(buffer.data(), got);
    if (bytes.size() > most) throw IoError("read", path, EFBIG);
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  File::create(path).write(bytes);
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  const fs::path staging = staging_path(path);
  try {
    File file = File::create(staging);
    file.write(bytes);
    file.sync();
    rename_path(staging, path);
  } catch (const IoError& error) {
    remove_quietly(staging);
    throw IoError("write", path, error.code().value());
  }
  sync_path(folder_of(path));
}

void create_folders(const fs::path& path) {
  std::error_code code;
  if (!path.empty()) fs::create_directories(path, code);
  if (code) throw IoError("create the folder", path, code.value());
}

void remove_folder_atomically(const fs::path& path) {
  const fs::path aside = staging_path(path);
  if (::rename(path.c_str(), aside.c_str()) != 0) throw IoError("remove", path, errno);
  remove_quietly(aside);
}

fs::path staging_path(const fs::path& destination) {
  static std::atomic<uint64_t> serial = 0;
  const std::string name = destination.filename().string().substr(0, 200);  // names end at 255 bytes
  return folder_of(destination) / cat(".", name, ".", ::getpid(), "-", serial++, kStagingSuffix);
}

bool is_staging_path(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') && name.ends_with(kStagingSuffix);
}

void remove_staging_leftovers(const fs::path& folder) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (is_staging_path(entry.path())) remove_quietly(entry.path());
  }
}

uint64_t free_disk_bytes(const fs::path& path) {
  std::error_code code;
  for (fs::path place = fs::absolute(path);; place = place.parent_path()) {
    const fs::space_info space = fs::space(place, code);
    if (!code) return space.available;
    if (place == place.parent_path()) return 0;
  }
}

}  // namespace calotype
