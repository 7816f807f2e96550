#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"
#include "core/data/sources/scan_options.h"

namespace calotype {

inline constexpr uint64_t kLargestTable = 4'000'000'000;  // bytes

/// One picture of a metadata table or list.
struct TableRow {
  int64_t line = 0;
  std::string file;     ///< as written, with / for \. Empty if the row names none.
  std::string caption;  ///< the entries of a JSON list are its lines
  std::string label;
  std::string mask;
  std::vector<std::string> references;
  std::string short_caption;
};

/// Python writes a table's gaps as NaN, which JSON does not have. Throws InputError.
Json parse_python_json(std::string_view text, const std::string& source);

/// Reads JSON lines, a JSON list, or CSV as spreadsheets save it: any of , ; tab | between cells, titles
/// above the header, empty rows, headers in any case. Throws InputError, naming the line, if the file is
/// ambiguous or malformed. Returns whether the text was in the legacy encoding.
bool read_table(const fs::path& path, const ScanOptions& options,
                const std::function<void(const TableRow&)>& take);

}  // namespace calotype
