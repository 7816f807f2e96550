#include "core/compare/page.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/compare/page_files.h"
#include "core/data/layout/reference.h"
#include "core/formats/base64.h"
#include "core/media/image_writer.h"
#include "core/run/preview_index.h"

namespace calotype {
namespace {

constexpr uint64_t kLargestExactStrip = 200'000;
constexpr int kLongestJpegSide = 65'500;

std::string data_address(const std::string& type, std::string_view bytes) {
  return cat("data:", type, ";base64,", in_base64(bytes));
}

/// Noise does not compress, so a large filmstrip goes as a JPEG.
std::string strip_address(const fs::path& file) {
  if (fs::file_size(file) > kLargestExactStrip) {
    const Image strip = read_still(file, 3);
    if (std::max(strip.width, strip.height) <= kLongestJpegSide)
      return data_address("image/jpeg", encode_image(strip, "strip.jpg"));
  }
  return data_address("image/png", read_file(file));
}

Json embedded_cell(const GridCell& cell) {
  if (cell.state == GridCell::State::Refused) return {{"problem", cell.problem}};
  const fs::path folder = cell.folder;
  const std::optional<PreviewIndex> index = cell.has_picture() ? PreviewIndex::read(folder) : std::nullopt;
  if (!index || index->samples.empty()) return {{"problem", "Not drawn"}};
  const PreviewSample& sample = index->samples[0];
  Json embedded = {{"picture", data_address("image/png", read_file(folder / sample.file))},
                   {"steps", Json::array()}};
  if (!sample.state_strip.empty()) {
    embedded.update(
        {{"state", strip_address(folder / sample.state_strip)},
         {"estimate", strip_address(folder / sample.estimate_strip)},
         {"strip_rows", index->strip_rows.empty() ? std::vector<int64_t>{0} : index->strip_rows}});
    for (const TrajectoryFrame& frame : index->frames) embedded["steps"].push_back(frame.step);
  }
  if (index->clip_frames > 1) {
    embedded.update({{"clip", strip_address(folder / sample.clip_strip)},
                     {"clip_frames", index->clip_frames},
                     {"frame_rate", index->frame_rate},
                     {"mp4", data_address("video/mp4", read_file(folder / sample.clip_file))}});
  }
  return embedded;
}

/// Without a `<`, no text can end the script element that holds it.
std::string script_text(const Json& value) {
  std::string text;
  for (const char letter : to_json_text(value)) letter == '<' ? text += "\\u003c" : text += letter;
  return text;
}

}  // namespace

void write_compare_page(const CompareGrid& grid, const fs::path& file) {
  Json data = grid;
  for (Json& column : data["columns"]) column = {{"name", column["name"]}, {"variant", column["variant"]}};
  for (Json& row : data["rows"]) row = {{"title", row["title"]}, {"seed", row["seed"].dump()}};
  data.erase("warnings");
  data.erase("cells");

  const StagedFolder staged(file);
  File page = File::create(staged.path() / "page.html");
  std::string_view markup = kPageMarkup;
  const auto write_up_to = [&](std::string_view mark) {
    const size_t place = markup.find(mark);
    page.write(markup.substr(0, place));
    markup.remove_prefix(place + mark.size());
  };
  write_up_to("<!-- style -->");
  page.write(cat("<style>\n", kPageStyle, "</style>"));
  write_up_to("<!-- scripts -->");
  page.write(cat(R"(<script type="application/json" id="comparison">)", script_text(data), "</script>\n"));
  // An element for each cell, row by row, so that neither this nor a browser holds them all as one string.
  for (const auto& row : grid.cells) {
    for (const GridCell& cell : row)
      page.write(cat(R"(<script type="application/json" class="cell">)", script_text(embedded_cell(cell)),
                     "</script>\n"));
  }
  page.write(cat("<script>\n", kPageScript, "</script>", markup));
  page.sync();
  fs::rename(page.path(), file);
}

}  // namespace calotype
