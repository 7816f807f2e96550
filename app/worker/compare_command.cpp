#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/compare_drawing.h"
#include "app/worker/model_request.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/compare/page.h"

namespace calotype {
namespace {

std::optional<fs::path> page_asked_for(const WorkerRequest& request) {
  if (!request.has("out")) {
    if (!request.has("json")) throw InputError("Give --out PAGE.html, or --json for the cells' folders.");
    return std::nullopt;
  }
  fs::path page = resolve_path(request.get("out"));
  const std::string extension = lower_ascii(page.extension().string());
  if (fs::is_directory(page) || (extension != ".html" && extension != ".htm"))
    throw InputError(cat("--out must be a file whose name ends in .html, but is ", page.string(), "."));
  prepare_folder(page.parent_path(), "--out");
  return page;
}

void summarise_comparison(const CompareGrid& grid, const fs::path& page) {
  const WeightChange& change = grid.weight_change;
  if (!change.columns.empty()) {
    Table table = {{"Weights", "Change from " + change.reference}};
    for (const ColumnChange& column : change.columns)
      table.push_back({column.title,
                       column.problem.empty() ? format_fixed(100 * column.total, 2) + "%" : column.problem});
    print_table(table);
  }
  using State = GridCell::State;
  std::vector<std::string> counts;
  for (const auto& [state, words] : {std::pair{State::Drawn, " drawn"},
                                     {State::Cached, " from the cache"},
                                     {State::Missing, " not drawn"},
                                     {State::Refused, " refused"}}) {
    if (grid.count(state) > 0) counts.push_back(format_count(grid.count(state)) + words);
  }
  std::cout << cat("Wrote ", counted(std::ssize(grid.rows), "row"), " of ",
                   counted(std::ssize(grid.columns), "column"), " (", join(counts, ", "), ") to ",
                   page.string(), "\n");
}

}  // namespace

int compare_command(const WorkerRequest& request) {
  const std::optional<fs::path> page = page_asked_for(request);
  CellCache cache(std::stoull(request.find("cache-size").value_or("4000")) * 1'000'000);
  ComparePlan plan(request, cache);
  for (const std::string& warning : plan.grid.warnings)
    std::cerr << "warning: " << printable(warning) << "\n";
  cache.trim();  // a command that is cancelled never reaches the end
  {
    CompareProgress progress(plan.grid, request.has("json"));
    if (!request.has("cached")) draw_missing_cells(plan, progress);
    plan.check_rows();
    measure_weight_change(plan, cache, request.has("cached"), progress);
  }
  cache.trim();
  if (page) write_compare_page(plan.grid, *page);
  if (request.has("json")) {
    Json answer = plan.grid;
    if (page) answer["page"] = page->string();
    print_json(answer);
  } else {
    summarise_comparison(plan.grid, *page);
  }
  return kExitDone;
}

}  // namespace calotype
