#include "core/formats/idx.h"

#include <zlib.h>

#include <array>
#include <cstring>
#include <memory>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/stored_tensor.h"

namespace calotype {
namespace {

constexpr uint8_t kIdxUnsignedBytes = 0x08;
constexpr int64_t kLargestIdx = 8'000'000'000;

/// zlib reads gzipped and plain files alike.
class IdxStream {
 public:
  explicit IdxStream(const fs::path& path) : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw InputError(IoError("open", path, errno).what());
  }

  void read(uint8_t* target, unsigned count) {
    if (gzread(file_.get(), target, count) != static_cast<int>(count)) refuse("it is cut short or damaged");
  }

  /// Reading on is what makes zlib compare the checksum.
  void expect_end() {
    uint8_t extra = 0;
    const int got = gzread(file_.get(), &extra, 1);
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (got > 0) refuse("it holds more data than its header says");
    if (code != Z_OK) refuse("it is cut short or damaged");
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw InputError(
        cat(path_.string(), " is not a usable IDX file: ", reason, ". Download or copy it again."));
  }

 private:
  fs::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

}  // namespace

IdxArray read_idx(const fs::path& path) {
  IdxStream stream(path);
  std::array<uint8_t, 4> word{};
  stream.read(word.data(), word.size());
  if (word[0] != 0 || word[1] != 0 || word[3] == 0) stream.refuse("it does not start with an IDX header");
  if (word[2] != kIdxUnsignedBytes) stream.refuse("its values are not unsigned bytes");

  IdxArray array;
  array.shape.resize(word[3]);
  for (int64_t& size : array.shape) {
    stream.read(word.data(), word.size());
    for (const uint8_t byte : word) size = size * 256 + byte;  // big-endian
  }
  const auto count = element_count(array.shape);
  if (!count || *count > kLargestIdx)
    stream.refuse(cat("its shape ", format_shape(array.shape), " is over 8 GB"));

  // Memory is touched only as data arrives, so a header that lies costs nothing.
  constexpr int64_t kPiece = int64_t{1} << 22;
  array.values.reserve(std::min(*count, 64 * kPiece));
  for (int64_t done = 0; done < *count; done += kPiece) {
    const int64_t piece = std::min(kPiece, *count - done);
    array.values.resize(done + piece);
    stream.read(&array.values[done], static_cast<unsigned>(piece));
  }
  stream.expect_end();
  return array;
}

}  // namespace calotype
