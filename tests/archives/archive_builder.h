#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tests/support/workspace.h"

// Archives that torch.save would not write, or only at many gigabytes.
namespace calotype::test {

inline fs::path archive_fixture(const std::string& name) {
  return source_path("tests/reference/archives") / name;
}

template <class Number>
std::string little_endian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

/// A zip in which every size and offset is in its 64-bit form.
inline std::string zip64(const std::map<std::string, std::string>& members, uint16_t method = 0) {
  const auto zeros = [](size_t count) { return std::string(count, '\0'); };
  const std::string see_wide = little_endian<uint32_t>(0xffffffff);
  std::string file;
  std::string directory;
  for (const auto& [name, bytes] : members) {
    const std::string name_size = little_endian<uint16_t>(name.size());
    const std::string size = little_endian<uint64_t>(bytes.size());
    for (const std::string& field :
         {std::string("PK\x01\x02"), zeros(6), little_endian(method), zeros(8), see_wide, see_wide, name_size,
          little_endian<uint16_t>(28), zeros(10), see_wide, name, little_endian<uint16_t>(1),
          little_endian<uint16_t>(24), size, size, little_endian<uint64_t>(file.size())}) {
      directory += field;
    }
    for (const std::string& field :
         {std::string("PK\x03\x04"), zeros(22), name_size, zeros(2), name, bytes}) {
      file += field;
    }
  }
  const std::string end = "PK\x06\x06" + zeros(28) + little_endian<uint64_t>(members.size()) +
                          little_endian<uint64_t>(directory.size()) + little_endian<uint64_t>(file.size());
  const std::string locator =
      "PK\x06\x07" + zeros(4) + little_endian<uint64_t>(file.size() + directory.size()) + zeros(4);
  return file + directory + end + locator + "PK\x05\x06" + std::string(16, '\xff') + zeros(2);
}

inline std::string pickled_text(const std::string& text) {
  return "X" + little_endian<uint32_t>(text.size()) + text;
}

inline std::string pickled_number(int64_t number) {
  return "\x8a\x08" + little_endian(number);
}

/// A vector of floats in the storage "0".
inline std::string pickled_vector(int64_t offset, int64_t size, int64_t stride) {
  return "ctorch._utils\n_rebuild_tensor_v2\n((" + pickled_text("storage") + "ctorch\nFloatStorage\n" +
         pickled_text("0") + "tQ" + pickled_number(offset) + pickled_number(size) + "\x85" +
         pickled_number(stride) + "\x85" + "tR";
}

/// An archive of a pickle (without its last instruction) and the storage "0", which holds 1, 2, 3, 4.
inline std::string archive_of(const std::string& pickle, uint16_t method = 0) {
  const std::string floats =
      little_endian(1.0F) + little_endian(2.0F) + little_endian(3.0F) + little_endian(4.0F);
  return zip64({{"a/data.pkl", pickle + "."}, {"a/data/0", floats}}, method);
}

inline std::string pickled_dict(const std::map<std::string, std::string>& members) {
  std::string pickle = "}(";
  for (const auto& [name, value] : members) pickle += pickled_text(name) + value;
  return pickle + "u";
}

}  // namespace calotype::test
