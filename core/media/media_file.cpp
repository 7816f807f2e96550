#include "core/media/media_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kHashedPiece = size_t{1} << 22;
constexpr double kCoarsestFileClock = 2;  // seconds, on FAT

[[noreturn]] void refuse_unreadable(const std::error_code& code) {
  throw UnusableFile(code.value() == ENOENT ? "it does not exist" : "it cannot be read: " + code.message());
}

File open_without_waiting(const fs::path& path) {
  try {
    return {path, O_RDONLY | O_NONBLOCK};
  } catch (const IoError& error) {
    refuse_unreadable(error.code());
  }
}

}  // namespace

SliceReader::SliceReader(const FileSlice& slice)
    : file_(open_without_waiting(slice.path)), offset_(slice.offset) {
  struct stat facts{};
  if (::fstat(file_.descriptor(), &facts) != 0) refuse_unreadable({errno, std::generic_category()});
  if (!S_ISREG(facts.st_mode)) throw UnusableFile("it is not an ordinary file");
  const auto whole = static_cast<uint64_t>(facts.st_size);
  if (offset_ > whole || slice.length.value_or(0) > whole - offset_) throw UnusableFile("it is cut short");
  size_ = slice.length.value_or(whole - offset_);

  stamp_ = hash_number(offset_, hash_number(facts.st_ino, hash_bytes(slice.path.native())));
  for (const int64_t number : {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                               facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec}) {
    stamp_ = hash_number(number, stamp_);
  }
  fresh_ = unix_time() - static_cast<double>(facts.st_ctim.tv_sec) <= kCoarsestFileClock;
}

std::string SliceReader::read(uint64_t offset, size_t most) const {
  if (offset >= size_) return {};
  try {
    return file_.read_at(offset_ + offset, std::min(most, size_ - offset));
  } catch (const IoError& error) {
    refuse_unreadable(error.code());
  }
}

std::string SliceReader::read_all(uint64_t limit) const {
  if (size_ > limit) {
    throw UnusableFile(cat("it holds ", format_bytes(static_cast<double>(size_)), ", over the limit of ",
                           format_bytes(static_cast<double>(limit))));
  }
  return read(0, size_);
}

uint64_t SliceReader::hash() const {
  uint64_t hash = 0;
  for (uint64_t at = 0; at < size_; at += kHashedPiece) hash = hash_bytes(read(at, kHashedPiece), hash);
  return hash;
}

uint64_t hash_content(std::string_view bytes) {
  uint64_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += kHashedPiece) {
    hash = hash_bytes(bytes.substr(at, kHashedPiece), hash);
  }
  return hash;
}

std::optional<PictureFormat> sniff_picture(std::string_view head) {
  using namespace std::string_view_literals;
  const auto has = [&](size_t at, std::string_view mark) {
    return head.size() >= at && head.substr(at).starts_with(mark);
  };
  if (has(0, "\xff\xd8\xff")) return PictureFormat::Jpeg;
  if (has(0, "\x89PNG")) return PictureFormat::Png;
  if (has(0, "RIFF") && has(8, "WEBP")) return PictureFormat::Webp;
  if (has(0, "GIF87a") || has(0, "GIF89a")) return PictureFormat::Gif;
  if (has(0, "\xff\x0a") || has(4, "JXL \r\n")) return PictureFormat::JpegXl;
  if (has(0, "BM") && has(15, "\0\0\0"sv)) return PictureFormat::Bmp;
  for (const std::string_view mark : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (has(0, mark)) return PictureFormat::Tiff;
  }
  for (const char* brand : {"ftypheic", "ftypheix", "ftypmif1", "ftypavif"}) {
    if (has(4, brand)) return PictureFormat::Heif;
  }
  for (const char* mark : {"P5\n", "P6\n", "P5 ", "P6 "}) {
    if (has(0, mark)) return PictureFormat::Netpbm;
  }
  return std::nullopt;
}

}  // namespace calotype
