#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"

// What `calotype compare --json` prints (docs/compare.md).
namespace calotype {

struct GridColumn {
  std::string name;     ///< "fox, step 500"
  std::string variant;  ///< its place on the axes: "live · guidance 3"
  std::string model;
  bool is_base = false;
  std::string weights;  ///< "ema" or "live"; empty unless it is a checkpoint
  std::optional<double> lora_strength;
  Json options;  ///< of its sampler

  std::string title() const;
};

/// A prompt, a class or, with neither, a picture to reconstruct.
struct GridRow {
  std::string title;
  std::optional<std::string> prompt;
  std::optional<std::string> label;
  std::vector<std::string> images;
  int64_t seed = 0;
};

struct GridCell {
  enum class State { Missing, Cached, Drawn, Refused };

  State state = State::Missing;
  std::string folder;   ///< laid out like a preview of one sample
  std::string problem;  ///< why it was refused

  bool has_picture() const { return state == State::Cached || state == State::Drawn; }
};

/// How far a column's weights are from the first column's: |W - W0| / |W0|.
struct ColumnChange {
  size_t column = 0;
  std::string title;
  double total = 0;            ///< over all its layers that changed
  std::vector<double> layers;  ///< NaN where the two cannot be compared
  std::string problem;
};

struct WeightChange {
  std::string reference;            ///< the title of the first column's weights
  std::vector<std::string> layers;  ///< those that changed in any column
  std::vector<ColumnChange> columns;
};

struct CompareGrid {
  std::vector<GridColumn> columns;
  std::vector<GridRow> rows;
  std::vector<std::vector<GridCell>> cells;  ///< by row, then by column
  WeightChange weight_change;
  std::vector<std::string> warnings;

  int64_t count(GridCell::State state) const;
};

void to_json(Json& json, const GridCell& cell);
void from_json(const Json& json, GridCell& cell);
void to_json(Json& json, const CompareGrid& grid);
void from_json(const Json& json, CompareGrid& grid);

}  // namespace calotype
