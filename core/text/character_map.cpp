#include "core/text/character_map.h"

#include <cstring>

#include "core/text/unicode.h"

namespace calotype {
namespace {

std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  while (text.ends_with('=')) text.remove_suffix(1);
  std::string bytes;
  uint32_t pending = 0;
  int bits = 0;
  for (const char digit : text) {
    const size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    pending = pending << 6 | static_cast<uint32_t>(value);
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes += static_cast<char>(pending >> bits);
  }
  return bytes;
}

/// One entry of the double array. A node's child by some byte is at: its own place ^ its offset ^ that byte.
struct TrieNode {
  uint32_t bits;

  bool is_reached_by(unsigned char byte) const { return (bits & 0x800000FFU) == byte; }
  bool ends_rule() const { return (bits & 0x100U) != 0; }
  uint32_t offset() const { return (bits >> 10) << ((bits & 0x200U) != 0 ? 8 : 0); }
  /// Of the child by the byte 0 of a node that ends a rule.
  uint32_t value() const { return bits & 0x7FFFFFFFU; }
};

}  // namespace

// The bytes are the trie's size, the trie and the replacements.
CharacterMap::CharacterMap(const PublishedConfig& stage) {
  const std::string key = "precompiled_charsmap";
  const std::string bytes = from_base64(stage.text(key)).value_or("");
  uint32_t size = 0;
  if (bytes.size() >= sizeof(size)) std::memcpy(&size, bytes.data(), sizeof(size));
  if (size == 0 || size % sizeof(uint32_t) != 0 || size > bytes.size() - sizeof(size))
    stage.refuse(key, "SentencePiece's table in base 64");
  trie_.resize(size / sizeof(uint32_t));
  std::memcpy(trie_.data(), bytes.data() + sizeof(size), size);
  replacements_ = bytes.substr(sizeof(size) + size);
  if (!unicode::is_utf8(replacements_)) stage.refuse(key, "a table of replacements in UTF-8");
  for (size_t start = 0; start < replacements_.size();) {
    const size_t length = std::strlen(replacements_.c_str() + start);
    if (length > kLongestReplacement) stage.refuse(key, "a table of short replacements");
    start += length + 1;
  }
}

std::optional<std::string_view> CharacterMap::replacement_for(std::string_view text) const {
  size_t children = TrieNode{trie_[0]}.offset();
  for (const unsigned char byte : text) {
    const size_t place = children ^ byte;
    if (byte == 0 || place >= trie_.size() || !TrieNode{trie_[place]}.is_reached_by(byte)) break;
    const TrieNode node = {trie_[place]};
    children = place ^ node.offset();
    if (!node.ends_rule() || children >= trie_.size()) continue;
    const size_t start = std::min<size_t>(TrieNode{trie_[children]}.value(), replacements_.size());
    const std::string_view replacement = replacements_.c_str() + start;
    if (unicode::is_utf8(replacement)) return replacement;
  }
  return std::nullopt;
}

// SentencePiece itself takes the longest rule at each place. This is what the library `tokenizers` does.
std::string CharacterMap::apply(std::string_view text) const {
  constexpr size_t kLongestCluster = 5;  // in bytes, of those that are looked up whole
  std::string result;
  while (const size_t size = unicode::first_cluster_size(text)) {
    std::string_view cluster = text.substr(0, size);
    text.remove_prefix(size);
    if (const auto whole = size <= kLongestCluster ? replacement_for(cluster) : std::nullopt) {
      result += *whole;
      continue;
    }
    while (const size_t bytes = unicode::first_character_size(cluster)) {
      result += replacement_for(cluster.substr(0, bytes)).value_or(cluster.substr(0, bytes));
      cluster.remove_prefix(bytes);
    }
  }
  return result;
}

}  // namespace calotype
