#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace calotype {

/// Splits text whose lines end in \n into rows of trimmed cells (RFC 4180, tolerating spaces around quotes).
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Moves to the next row that has any content; false at the end.
  bool next();
  /// Without the empty cells at the row's end.
  const std::vector<std::string>& cells() const { return cells_; }
  int64_t line() const { return row_line_; }
  /// Whether a quote in this row was left open, and so swallowed what followed.
  bool has_open_quote() const { return open_quote_; }

 private:
  std::string read_cell();
  size_t cell_end(size_t from) const;

  std::string_view text_;
  char delimiter_;
  size_t at_ = 0;
  int64_t line_ = 1;
  int64_t row_line_ = 0;
  bool open_quote_ = false;
  std::vector<std::string> cells_;
};

}  // namespace calotype
