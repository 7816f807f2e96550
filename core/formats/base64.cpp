#include "core/formats/base64.h"

#include <algorithm>
#include <cstdint>

namespace calotype {

std::string in_base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t byte = 0; byte < count; ++byte)
      bits |= static_cast<uint8_t>(bytes[at + byte]) << (16 - 8 * byte);
    for (size_t digit = 0; digit < 4; ++digit)
      text += digit <= count ? kDigits[(bits >> (18 - 6 * digit)) & 63] : '=';
  }
  return text;
}

}  // namespace calotype
