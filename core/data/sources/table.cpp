#include "core/data/sources/table.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/data/sources/csv.h"
#include "core/data/sources/listing.h"
#include "core/media/media_file.h"

namespace calotype {
namespace {

using Names = std::vector<std::string>;
using TakeRow = std::function<void(const TableRow&)>;

// In order of preference.
const Names kFileColumns = {
    "file_name", "filename", "image_file_name", "video_file_name", "image_path", "video_path", "image_file",
    "file_path", "filepath", "image",           "video",           "file",       "path"};
const Names kCaptionColumns = {"text", "caption", "captions", "prompt", "description"};
const Names kLabelColumns = {"label", "class", "category"};
const Names kMaskColumns = {"mask_file_name", "mask_path", "mask"};
// Each may go on with `_path` or `_file_name`, a plural's s and a number: control_image_path_2.
const Names kReferenceColumns = {"reference",    "reference_image", "control",           "control_image",
                                 "source_image", "input_image",     "conditioning_image"};
constexpr int kMostTitleRows = 50;

/// "File Name" and "file-name" are file_name.
std::string column_key(std::string_view name) {
  std::string key = fold_name(trim(name));
  std::ranges::replace(key, ' ', '_');
  std::ranges::replace(key, '-', '_');
  return key;
}

struct ReferenceColumn {
  size_t at = 0;
  bool is_vague = false;  ///< called just `reference` or `control`, it may as well hold citations or flags
};

std::optional<ReferenceColumn> as_reference_column(std::string_view key, size_t at) {
  key = key.substr(0, key.find_last_not_of("_0123456789") + 1);
  if (key.ends_with('s')) key.remove_suffix(1);
  const bool is_vague = key.find('_') == std::string_view::npos;
  for (const std::string_view ending : {"_path", "_file_name"}) {
    if (key.ends_with(ending)) key.remove_suffix(ending.size());
  }
  if (std::ranges::find(kReferenceColumns, key) == kReferenceColumns.end()) return std::nullopt;
  return ReferenceColumn{at, is_vague};
}

bool names_a_picture(const std::string& entry) {
  const FileRole role = role_of(entry);
  return (role == FileRole::Media || role == FileRole::UnsupportedPicture) &&
         entry.find("://") == std::string::npos;
}

struct Columns {
  std::optional<size_t> file, caption, label, mask, short_caption;
  std::vector<ReferenceColumn> references;
};

Columns recognise_columns(const Names& header, const std::string& caption_column) {
  Names keys;
  for (const std::string& name : header) keys.push_back(column_key(name));
  const auto find = [&](const Names& wanted) -> std::optional<size_t> {
    for (const std::string& name : wanted) {
      if (const auto found = std::ranges::find(keys, name); found != keys.end()) return found - keys.begin();
    }
    return std::nullopt;
  };
  Columns columns = {find(kFileColumns),
                     find(caption_column.empty() ? kCaptionColumns : Names{column_key(caption_column)}),
                     find(kLabelColumns), find(kMaskColumns), find({"short_caption"})};
  const auto find_file_name = [&](bool of_reference) -> std::optional<size_t> {
    for (size_t at = 0; at < keys.size(); ++at) {
      if (keys[at].ends_with("_file_name") && at != columns.mask &&
          as_reference_column(keys[at], at).has_value() == of_reference)
        return at;
    }
    return std::nullopt;
  };
  if (!columns.file) columns.file = find_file_name(false);
  if (!columns.file) columns.file = find({"target_image"});
  if (!columns.file) columns.file = find_file_name(true);  // the table's only pictures are its samples
  for (size_t at = 0; at < keys.size(); ++at) {
    if (at == columns.file || at == columns.caption) continue;
    if (const auto column = as_reference_column(keys[at], at)) columns.references.push_back(*column);
  }
  return columns;
}

std::string with_forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

/// Turns records into rows, and makes sure that captions are not passed over for want of a known name.
class RowMaker {
 public:
  RowMaker(const fs::path& path, const ScanOptions& options, const TakeRow& take)
      : path_(path), options_(options), take_(take) {}

  void set_header(Names header) {
    if (header == header_) return;
    header_ = std::move(header);
    columns_ = recognise_columns(header_, options_.caption_column);
    seen_caption_ = seen_caption_ || columns_.caption;
    seen_label_ = seen_label_ || columns_.label;
    seen_file_ = seen_file_ || columns_.file;
  }

  void add(int64_t line, const Names& cells) {
    const auto cell = [&](std::optional<size_t> at) { return at && *at < cells.size() ? cells[*at] : ""; };
    Names references;
    std::set<size_t> with_references;
    for (const ReferenceColumn& column : columns_.references) {
      for (const std::string& listed : split(cell(column.at), '\n')) {
        const std::string entry = with_forward_slashes(std::string(trim(listed)));
        if (entry.empty() || (column.is_vague && !names_a_picture(entry))) continue;
        references.push_back(entry);
        with_references.insert(column.at);
      }
    }
    for (size_t at = 0; at < cells.size() && prose_column_.empty(); ++at) {
      const bool known =
          at == columns_.file || at == columns_.label || at == columns_.mask || with_references.contains(at);
      if (!known && cells[at].find(' ') != std::string::npos) prose_column_ = header_[at];
    }
    take_({line, with_forward_slashes(cell(columns_.file)), cell(columns_.caption), cell(columns_.label),
           with_forward_slashes(cell(columns_.mask)), std::move(references), cell(columns_.short_caption)});
  }

  void finish() const {
    const std::string found = printable(join_some(header_, 12));
    if (header_.empty()) refuse(0, "it lists no pictures.");
    if (!seen_file_) refuse(0, cat("no column names the pictures. Call one file_name; it has: ", found, "."));
    if (seen_caption_) return;
    if (!options_.caption_column.empty()) {
      refuse(0, cat("data.caption_column is '", options_.caption_column, "', but its columns are: ", found,
                    "."));
    }
    if (!prose_column_.empty() && !seen_label_) {
      refuse(0, cat("no column is called text or caption. If the captions are in '", printable(prose_column_),
                    "', set data.caption_column to that. Its columns are: ", found, "."));
    }
  }

  [[noreturn]] void refuse(int64_t line, const std::string& problem) const {
    throw InputError(cat(place(line), ": ", problem));
  }
  std::string place(int64_t line) const { return line > 0 ? cat(path_.string(), ":", line) : path_.string(); }

 private:
  const fs::path& path_;
  const ScanOptions& options_;
  const TakeRow& take_;
  Names header_;
  Columns columns_;
  std::string prose_column_;
  bool seen_file_ = false;
  bool seen_caption_ = false;
  bool seen_label_ = false;
};

/// A reader that stands on the header: the first row that names a file column, under the delimiter that gives
/// it the most cells.
std::optional<CsvReader> find_header(std::string_view text) {
  std::optional<CsvReader> best;
  const auto rank = [](const CsvReader& reader) {
    return std::tuple(reader.cells().size() > 1, -reader.line(), reader.cells().size());
  };
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvReader reader(text, delimiter);
    for (int row = 0; row < kMostTitleRows && reader.next(); ++row) {
      if (recognise_columns(reader.cells(), "").file && (!best || rank(reader) > rank(*best))) best = reader;
    }
  }
  return best;
}

void read_csv_rows(std::string_view text, RowMaker& rows) {
  std::optional<CsvReader> reader = find_header(text);
  if (!reader) {
    rows.refuse(0, cat("no header row names the pictures' column. Start the table with a row such as "
                       "`file_name,text`; it starts with: ",
                       printable(trim(text).substr(0, std::min<size_t>(trim(text).find('\n'), 100)))));
  }
  const Names header = reader->cells();
  rows.set_header(header);
  while (reader->next()) {
    if (reader->has_open_quote()) {
      rows.refuse(reader->line(), "a quotation mark opens a cell and is not closed. Close it, or remove it.");
    }
    if (reader->cells() == header) continue;  // two tables joined into one
    if (reader->cells().size() > header.size()) {
      rows.refuse(reader->line(),
                  cat("this row has ", reader->cells().size(), " cells, but the header has ", header.size(),
                      ". Put a cell that holds the delimiter in double quotes."));
    }
    rows.add(reader->line(), reader->cells());
  }
}

std::string json_cell(const Json& value) {
  if (value.is_string()) return std::string(trim(value.get_ref<const std::string&>()));
  if (value.is_number() || value.is_boolean()) return value.dump();
  if (!value.is_array()) return "";
  Names entries;
  for (const Json& entry : value) entries.push_back(json_cell(entry));
  return join(entries, "\n");
}

void add_json_record(const Json& record, int64_t line, RowMaker& rows) {
  if (!record.is_object()) {
    rows.refuse(line, R"(expected a record such as {"file_name": "a.png", "text": "a caption"}.)");
  }
  Names header;
  Names cells;
  for (const auto& [key, value] : record.items()) {
    header.push_back(key);
    cells.push_back(json_cell(value));
  }
  rows.set_header(std::move(header));
  rows.add(line, cells);
}

void read_json_rows(std::string_view text, RowMaker& rows) {
  if (trim(text).starts_with('[')) {
    int64_t entry = 0;
    for (const Json& record : parse_python_json(text, rows.place(0))) add_json_record(record, ++entry, rows);
    return;
  }
  for (int64_t line = 1; !text.empty(); ++line) {
    const std::string_view record = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(record.size() + 1, text.size()));
    if (!trim(record).empty()) add_json_record(parse_python_json(record, rows.place(line)), line, rows);
  }
}

}  // namespace

Json parse_python_json(std::string_view text, const std::string& source) {
  if (text.find("NaN") == std::string_view::npos) return parse_json(text, source);
  std::string mended;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!in_string && text.substr(at).starts_with("NaN")) {
      mended += "null";
      at += 2;
      continue;
    }
    in_string = in_string != (text[at] == '"');
    mended += text[at];
    if (text[at] == '\\' && at + 1 < text.size()) mended += text[++at];
  }
  return parse_json(mended, source);
}

bool read_table(const fs::path& path, const ScanOptions& options, const TakeRow& take) {
  RowMaker rows(path, options, take);
  DecodedText decoded;
  try {
    const std::string bytes = SliceReader({path}).read_all(kLargestTable);
    if (bytes.starts_with("PK\3\4")) rows.refuse(0, "it is a workbook, not text. Save it as CSV.");
    decoded = decode_text(bytes, options.text_encoding);
  } catch (const UnusableFile& error) {
    rows.refuse(0, cat(error.what(), "."));
  }
  if (lower_ascii(path.extension().string()).find("json") != std::string::npos) {
    read_json_rows(decoded.text, rows);
  } else {
    read_csv_rows(decoded.text, rows);
  }
  rows.finish();
  return decoded.used_legacy;
}

}  // namespace calotype
