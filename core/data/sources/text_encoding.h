#pragma once

#include <string>
#include <string_view>

namespace calotype {

/// The inverse of decode_text: `text` with the encoding, byte order mark, line endings and last line break of
/// the bytes `original`. Throws UnusableFile if they cannot hold it.
std::string encode_text_like(std::string_view original, std::string text, const std::string& legacy_encoding);

}  // namespace calotype
