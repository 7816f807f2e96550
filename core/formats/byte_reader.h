#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "core/base/error.h"

namespace calotype {

/// Reads little-endian fields one after another. Going past the end is an InputError whose message is a
/// clause, for the caller to put after the file's name.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, uint64_t start = 0) : rest_(bytes) { take(start); }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw InputError("it is cut short or damaged");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number number() {
    std::array<char, sizeof(Number)> bytes{};
    take(bytes.size()).copy(bytes.data(), bytes.size());
    return std::bit_cast<Number>(bytes);
  }

  /// Up to the next newline, which is dropped.
  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace calotype
