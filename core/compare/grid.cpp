#include "core/compare/grid.h"

#include <algorithm>
#include <cmath>

namespace calotype {
namespace {

template <class Value>
std::optional<Value> optional_key(const Json& json, const char* key) {
  return json.contains(key) ? std::optional(json[key].get<Value>()) : std::nullopt;
}

}  // namespace

std::string GridColumn::title() const {
  return variant.empty() ? name : name + " \u00b7 " + variant;
}

int64_t CompareGrid::count(GridCell::State state) const {
  int64_t found = 0;
  for (const auto& row : cells) found += std::ranges::count(row, state, &GridCell::state);
  return found;
}

void to_json(Json& json, const GridColumn& column) {
  json = {{"name", column.name},
          {"variant", column.variant},
          {"model", column.model},
          {"is_base", column.is_base},
          {"options", column.options}};
  if (!column.weights.empty()) json["weights"] = column.weights;
  if (column.lora_strength) json["lora_strength"] = *column.lora_strength;
}

void from_json(const Json& json, GridColumn& column) {
  column = {json.at("name"),    json.at("variant"),        json.at("model"),
            json.at("is_base"), json.value("weights", ""), optional_key<double>(json, "lora_strength"),
            json.at("options")};
}

void to_json(Json& json, const GridRow& row) {
  json = {{"title", row.title}, {"images", row.images}, {"seed", row.seed}};
  if (row.prompt) json["prompt"] = *row.prompt;
  if (row.label) json["label"] = *row.label;
}

void from_json(const Json& json, GridRow& row) {
  row = {json.at("title"), optional_key<std::string>(json, "prompt"),
         optional_key<std::string>(json, "label"), json.at("images"), json.at("seed")};
}

NLOHMANN_JSON_SERIALIZE_ENUM(GridCell::State, {{GridCell::State::Missing, "missing"},
                                               {GridCell::State::Cached, "cached"},
                                               {GridCell::State::Drawn, "drawn"},
                                               {GridCell::State::Refused, "refused"}})

void to_json(Json& json, const GridCell& cell) {
  json = {{"state", cell.state}};
  if (cell.has_picture()) json["folder"] = cell.folder;
  if (!cell.problem.empty()) json["problem"] = cell.problem;
}

void from_json(const Json& json, GridCell& cell) {
  cell = {json.at("state"), json.value("folder", ""), json.value("problem", "")};
}

void to_json(Json& json, const ColumnChange& change) {
  json = {
      {"column", change.column}, {"title", change.title}, {"total", change.total}, {"layers", change.layers}};
  if (!change.problem.empty()) json["problem"] = change.problem;
}

void from_json(const Json& json, ColumnChange& change) {
  const auto number = [](const Json& value) { return value.is_null() ? NAN : value.get<double>(); };
  change = {json.at("column"), json.at("title"), number(json.at("total")), {}, json.value("problem", "")};
  for (const Json& layer : json.at("layers")) change.layers.push_back(number(layer));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WeightChange, reference, layers, columns)

void to_json(Json& json, const CompareGrid& grid) {
  json = {{"columns", grid.columns},
          {"rows", grid.rows},
          {"cells", grid.cells},
          {"weight_change", grid.weight_change},
          {"warnings", grid.warnings}};
}

void from_json(const Json& json, CompareGrid& grid) {
  grid = {json.at("columns"), json.at("rows"), json.at("cells"), json.at("weight_change"),
          json.at("warnings")};
}

}  // namespace calotype
