#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace calotype {

/// Where the keys, values and comments of valid YAML stand, as byte offsets. yaml-cpp tells neither where a
/// value ends nor that there was a comment.
class YamlOutline {
 public:
  struct Entry {
    std::string name;
    size_t start = 0;        ///< of the key
    size_t after_colon = 0;  ///< an empty value starts and ends here
    size_t value_start = 0;
    size_t end = 0;
  };
  struct Mapping {
    bool is_flow = false;
    size_t start = 0;  ///< the brace, or the first key
    size_t stop = 0;   ///< the closing brace, or whatever follows a block
    std::vector<Entry> entries;

    const Entry* find(const std::string& name) const;
  };

  /// `text` must outlive the outline.
  explicit YamlOutline(std::string_view text) : text_(text) {}

  Mapping root();
  /// The keys under an entry of root(). Nothing if its value is not a mapping.
  std::optional<Mapping> members(const Entry& section);
  /// Those that start in [from, to), within what root() has passed over.
  std::vector<std::string> comments(size_t from, size_t to) const;

  size_t line_start(size_t at) const;
  size_t line_end(size_t at) const;   ///< before the line break
  size_t next_line(size_t at) const;  ///< after it
  size_t column(size_t at) const { return at - line_start(at); }
  /// The next thing that is neither white space nor a comment.
  size_t skip_blanks(size_t at);

 private:
  char byte(size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  bool is_blank(size_t at) const;
  bool is_indicator(size_t at, char sign) const { return byte(at) == sign && is_blank(at + 1); }
  bool is_document_marker(size_t at) const;
  size_t token_end(size_t at, bool in_flow);
  size_t quoted_end(size_t at) const;
  size_t plain_end(size_t at, bool in_flow) const;
  size_t block_text_end(size_t at);
  Entry entry_at(size_t at, bool in_flow);
  Mapping mapping_at(size_t at);

  std::string_view text_;
  std::set<size_t> comments_;
};

}  // namespace calotype
