#include "core/formats/zip_index.h"

#include <algorithm>

#include "core/formats/byte_reader.h"

namespace calotype {
namespace {

constexpr std::string_view kLocalHeader = "PK\x03\x04";
constexpr std::string_view kDirectoryEntry = "PK\x01\x02";
constexpr std::string_view kDirectoryEnd = "PK\x05\x06";
constexpr std::string_view kDirectoryEnd64 = "PK\x06\x06";
constexpr std::string_view kLocator64 = "PK\x06\x07";
constexpr size_t kLocatorBytes = 20;
constexpr size_t kLongestEndRecord = 22 + 0xffff;  // with its comment
constexpr uint16_t kZip64Field = 1;
constexpr uint32_t kSeeZip64Field = 0xffffffff;

ByteReader& expect_signature(ByteReader& reader, std::string_view signature) {
  if (reader.take(signature.size()) != signature) throw InputError("its zip directory is damaged");
  return reader;
}

struct ZipDirectory {
  uint64_t entries = 0;
  uint64_t offset = 0;
};

ZipDirectory find_zip_directory(std::string_view file) {
  const size_t tail = file.size() - std::min(file.size(), kLongestEndRecord);
  const size_t found = file.substr(tail).rfind(kDirectoryEnd);
  if (found == std::string_view::npos) throw InputError("it has no zip directory, so it was cut short");
  const size_t end = tail + found;

  ZipDirectory directory;
  if (end >= kLocatorBytes && file.substr(end - kLocatorBytes).starts_with(kLocator64)) {
    ByteReader record(file, ByteReader(file, end - kLocatorBytes + 8).number<uint64_t>());
    expect_signature(record, kDirectoryEnd64).take(28);  // size, versions, disks
    directory.entries = record.number<uint64_t>();
    record.take(8);  // size
    directory.offset = record.number<uint64_t>();
  } else {
    ByteReader record(file, end + 10);
    directory.entries = record.number<uint16_t>();
    record.take(4);  // size
    directory.offset = record.number<uint32_t>();
  }
  return directory;
}

std::string_view zip64_field(std::string_view extra_fields) {
  for (ByteReader reader(extra_fields); reader.rest().size() >= 4;) {
    const auto kind = reader.number<uint16_t>();
    const std::string_view field = reader.take(reader.number<uint16_t>());
    if (kind == kZip64Field) return field;
  }
  return {};
}

std::string_view zip_member_bytes(std::string_view file, uint64_t header_offset, uint64_t size) {
  ByteReader reader(file, header_offset);
  expect_signature(reader, kLocalHeader).take(22);  // repeats the directory, or holds zeros
  const auto name_size = reader.number<uint16_t>();
  const auto extra_size = reader.number<uint16_t>();
  reader.take(name_size + extra_size);
  return reader.take(size);
}

}  // namespace

std::map<std::string_view, ZipMember> index_zip(std::string_view file) {
  const ZipDirectory directory = find_zip_directory(file);
  std::map<std::string_view, ZipMember> members;
  ByteReader reader(file, directory.offset);
  for (uint64_t entry = 0; entry < directory.entries; ++entry) {
    expect_signature(reader, kDirectoryEntry).take(6);  // versions, flags
    const auto method = reader.number<uint16_t>();
    reader.take(8);  // time, CRC
    uint64_t stored_size = reader.number<uint32_t>();
    uint64_t plain_size = reader.number<uint32_t>();
    const auto name_size = reader.number<uint16_t>();
    const auto extra_size = reader.number<uint16_t>();
    const auto comment_size = reader.number<uint16_t>();
    reader.take(8);  // disk, attributes
    uint64_t offset = reader.number<uint32_t>();
    const std::string_view name = reader.take(name_size);
    ByteReader wide(zip64_field(reader.take(extra_size)));
    reader.take(comment_size);
    for (uint64_t* field : {&plain_size, &stored_size, &offset}) {
      if (*field == kSeeZip64Field) *field = wide.number<uint64_t>();
    }
    members[name] = {.bytes = zip_member_bytes(file, offset, stored_size), .compressed = method != 0};
  }
  return members;
}

}  // namespace calotype
