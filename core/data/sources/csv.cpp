#include "core/data/sources/csv.h"

#include <algorithm>

#include "core/base/text.h"

namespace calotype {

bool CsvReader::next() {
  cells_.clear();
  while (cells_.empty() && at_ < text_.size()) {
    row_line_ = line_;
    open_quote_ = false;
    for (bool more = true; more; ++at_) {
      cells_.push_back(read_cell());
      more = at_ < text_.size() && text_[at_] == delimiter_;
    }
    ++line_;
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }
  return !cells_.empty();
}

size_t CsvReader::cell_end(size_t from) const {
  while (from < text_.size() && text_[from] != delimiter_ && text_[from] != '\n') ++from;
  return from;
}

std::string CsvReader::read_cell() {
  const size_t start = std::min(text_.find_first_not_of(' ', at_), text_.size());
  if (text_.substr(start).starts_with('"')) {
    std::string cell;
    size_t at = start + 1;
    for (; at < text_.size(); ++at) {
      if (text_[at] == '"') {
        ++at;
        if (!text_.substr(at).starts_with('"')) break;  // "" stands for "
      }
      cell += text_[at];
    }
    const size_t end = cell_end(at);
    const bool closed = at < text_.size() || (at > start + 1 && text_.ends_with('"'));
    const auto line_breaks = std::ranges::count(cell, '\n');
    if (closed && trim(text_.substr(at, end - at)).empty()) {
      line_ += line_breaks;
      at_ = end;
      return std::string(trim(cell));
    }
    // Typed by hand, a cell may merely begin with a quotation: "Sunset" in oils.
    open_quote_ = open_quote_ || !closed || line_breaks > 0;
  }
  at_ = cell_end(start);
  return std::string(trim(text_.substr(start, at_ - start)));
}

}  // namespace calotype
