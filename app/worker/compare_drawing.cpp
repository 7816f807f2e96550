#include "app/worker/compare_drawing.h"

#include <iostream>

#include "app/worker/sample_request.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/weight_change.h"
#include "core/families/registry.h"
#include "core/media/image_writer.h"
#include "core/train/previews.h"
#include "core/train/resident_encoders.h"

namespace calotype {
namespace {

constexpr const char* kSquaresFile = "squares.json";

/// Alone in its batch, so that its noise and its picture owe nothing to the rest of the grid.
void draw_cell(ComparePlan& plan, size_t row, size_t column, RequestedModel& loaded,
               CompareProgress& progress) {
  GridCell& cell = plan.grid.cells[row][column];
  const WorkerRequest flags = plan.flags_of(row, column);
  SampleRequest request;
  try {
    request = pictures_asked_for(flags, loaded);
  } catch (const InputError& error) {
    CellCache::store(cell.folder,
                     [&](const fs::path& folder) { write_file(folder / kRefusalFile, error.what()); });
    cell = {.state = GridCell::State::Refused, .problem = error.what()};
    return;
  }
  const SheetOptions options = {
      .trajectory_frames = plan.trajectory_frames,
      .longest_frame_side = kLongestFrameSide,
      .observer = [&](const SamplerStep& step) { progress.stepped(row, column, step.done, step.total); }};
  SampleSheet sheet = draw_sheet(*loaded.model, request, options, encode_image);
  sheet.index.weights = plan.grid.columns[column].weights;
  sheet.files.erase("grid.png");
  CellCache::store(cell.folder, [&](const fs::path& folder) { sheet.write(folder); });
  cell.state = GridCell::State::Drawn;
}

}  // namespace

CompareProgress::CompareProgress(const CompareGrid& grid, bool as_json)
    : grid_(grid), as_json_(as_json), missing_(grid.count(GridCell::State::Missing)) {
  tell({{"event", "plan"}, {"grid", grid}});
}

void CompareProgress::tell(const Json& event) const {
  if (as_json_) std::cerr << to_json_text(event) + "\n";
}

void CompareProgress::loading(size_t column) {
  tell({{"event", "loading"}, {"column", column}});
  if (!as_json_) bar_.print(cat("Loading ", printable(grid_.columns[column].name)));
}

void CompareProgress::stepped(size_t row, size_t column, int64_t done, int64_t total) {
  tell({{"event", "step"}, {"row", row}, {"column", column}, {"done", done}, {"total", total}});
  if (!as_json_)
    bar_.show("Drawing", missing_ - grid_.count(GridCell::State::Missing), missing_,
              cat("step ", done, "/", total));
}

void CompareProgress::finished(size_t row, size_t column) {
  tell({{"event", "cell"}, {"row", row}, {"column", column}, {"cell", grid_.cells[row][column]}});
  if (!as_json_) bar_.show("Drawing", missing_ - grid_.count(GridCell::State::Missing), missing_, "");
}

void CompareProgress::measuring() {
  tell({{"event", "measuring"}});
  bar_.finish();
  if (!as_json_) std::cerr << "Measuring how the weights changed\n";
}

void draw_missing_cells(ComparePlan& plan, CompareProgress& progress) {
  std::optional<ResidentEncoders> encoders;  // or a text encoder would be read for every cell
  std::optional<RequestedModel> loaded;
  size_t loaded_contender = 0;
  std::map<std::string, GridCell> done;  // by folder, as two columns may come to the same
  for (size_t column = 0; column < plan.columns.size(); ++column) {
    const size_t contender = plan.columns[column].contender;
    for (size_t row = 0; row < plan.grid.rows.size(); ++row) {
      GridCell& cell = plan.grid.cells[row][column];
      if (cell.state != GridCell::State::Missing) continue;
      if (const std::string folder = cell.folder; done.contains(folder)) {
        cell = done[folder];
      } else {
        const WorkerRequest flags = plan.flags_of(row, column);
        if (!loaded || loaded_contender != contender) {
          progress.loading(column);
          loaded.reset();
          encoders.emplace();
          loaded.emplace(flags, plan.contenders[contender].open());
          loaded_contender = contender;
        }
        loaded->retune(flags);
        draw_cell(plan, row, column, *loaded, progress);
        done[folder] = cell;
      }
      progress.finished(row, column);
    }
  }
}

void measure_weight_change(ComparePlan& plan, CellCache& cache, bool only_cached, CompareProgress& progress) {
  const auto contender = [&](size_t column) { return &plan.contenders[plan.columns[column].contender]; };
  const auto strength = [&](size_t column) { return plan.grid.columns[column].lora_strength.value_or(1); };
  const auto weights = [&](size_t column) {
    return EffectiveWeights(*contender(column), strength(column), all_families(), terminal_downloads());
  };
  WeightChange& change = plan.grid.weight_change;
  change.reference = plan.columns[0].weights_title;
  std::optional<EffectiveWeights> reference;
  std::vector<Json> squares;
  for (size_t column = 1; column < plan.columns.size(); ++column) {
    if (contender(column) == contender(column - 1) && strength(column) == strength(column - 1)) continue;
    change.columns.push_back({.column = column, .title = plan.columns[column].weights_title});
    const fs::path entry = cache.entry({"weight change", contender(0)->fingerprint, strength(0),
                                        contender(column)->fingerprint, strength(column)});
    Json& own = squares.emplace_back(Json::object());
    try {
      own = read_json_file(entry / kSquaresFile);
    } catch (const InputError&) {
      if (only_cached) {
        change.columns.back().problem = "Not measured yet.";
        continue;
      }
      if (!reference) {
        progress.measuring();
        reference = weights(0);
      }
      own = weights(column).squares_against(*reference);
      CellCache::store(entry,
                       [&](const fs::path& folder) { write_file(folder / kSquaresFile, to_json_text(own)); });
    }
  }
  tabulate(change, squares);
}

}  // namespace calotype
