#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

namespace calotype {

namespace fs = std::filesystem;

/// An open file descriptor. Every failure is an IoError that names the file.
class File {
 public:
  /// `flags` are those of open(2); the descriptor is closed on exec.
  File(fs::path path, int flags);
  static File adopt(int descriptor, fs::path path);
  /// Creates or empties a file for writing.
  static File create(const fs::path& path);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const fs::path& path() const { return path_; }
  uint64_t size() const;
  /// Up to `most` bytes from `offset`; fewer only at the end of the file.
  std::string read_at(uint64_t offset, size_t most) const;
  void write(std::string_view bytes);
  void write_at(uint64_t offset, std::string_view bytes);
  void sync();

 private:
  File() = default;

  int descriptor_ = -1;
  fs::path path_;
};

/// A whole file mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  /// Lets the system drop the pages of `range`, a part of bytes(), from this process. They stay readable.
  void release(std::string_view range) const;

 private:
  std::string_view bytes_;
};

/// A folder that appears whole or not at all: fill path(), then commit(). Without that it is removed.
class StagedFolder {
 public:
  explicit StagedFolder(fs::path destination);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  const fs::path& path() const { return staging_; }
  /// Syncs everything inside and moves it to the destination, replacing what was there.
  void commit();

 private:
  fs::path destination_;
  fs::path staging_;
};

/// Reads files and pipes. More than `most` bytes is an error (EFBIG).
std::string read_file(const fs::path& path, size_t most = std::numeric_limits<size_t>::max());
/// Writes in place. For files inside a StagedFolder, or whose loss costs nothing.
void write_file(const fs::path& path, std::string_view bytes);
/// Writes aside, syncs and renames: the file appears whole or not at all.
void write_file_atomically(const fs::path& path, std::string_view bytes);
void create_folders(const fs::path& path);
/// Removes a folder so that it is never seen half gone.
void remove_folder_atomically(const fs::path& path);

/// The hidden name under which `destination` is prepared by this process.
fs::path staging_path(const fs::path& destination);
bool is_staging_path(const fs::path& path);
/// Removes what killed writers left half done in `folder`. Only for a folder that nobody else is writing.
void remove_staging_leftovers(const fs::path& folder);

/// Bytes free to this user on the disk that holds `path`, or will hold it.
uint64_t free_disk_bytes(const fs::path& path);

}  // namespace calotype
