#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/files.h"

namespace calotype {

/// One file cannot be used, though others may. The message is the reason alone: "it is empty".
class UnusableFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A whole file, or the part of an archive that holds one.
struct FileSlice {
  fs::path path;
  uint64_t offset = 0;
  std::optional<uint64_t> length;  ///< unset: to the end
};

/// An open slice. Every failure is an UnusableFile, and a pipe or device is refused without waiting for it.
class SliceReader {
 public:
  explicit SliceReader(const FileSlice& slice);

  uint64_t size() const { return size_; }
  /// Up to `most` bytes from `offset` within the slice.
  std::string read(uint64_t offset, size_t most) const;
  std::string read_all(uint64_t limit) const;
  /// A hash of the content, read in pieces.
  uint64_t hash() const;
  /// A hash of where the slice lies and when its file last changed. Every write changes it.
  uint64_t stamp() const { return stamp_; }
  /// Whether the file changed so recently that another change might leave the stamp as it is.
  bool is_fresh() const { return fresh_; }

 private:
  File file_;
  uint64_t offset_;
  uint64_t size_ = 0;
  uint64_t stamp_ = 0;
  bool fresh_ = false;
};

/// SliceReader::hash of bytes that are in memory.
uint64_t hash_content(std::string_view bytes);

enum class PictureFormat { Jpeg, Png, Webp, Tiff, Gif, Heif, JpegXl, Netpbm, Bmp };

inline constexpr size_t kSignatureBytes = 32;

/// The format that a file's first bytes announce, whatever its name says.
std::optional<PictureFormat> sniff_picture(std::string_view head);

}  // namespace calotype
