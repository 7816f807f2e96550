#include "core/compare/preview_rows.h"

#include <ranges>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/run/preview_index.h"

namespace calotype {
namespace {

constexpr int64_t kClassesWithoutPreviews = 10;

/// By name where there is one, as another model may number its classes otherwise.
GridRow row_of_class(const ModelDescription& model, int64_t label) {
  const bool is_named = label < std::ssize(model.class_names) &&
                        model.class_names[label].find_first_not_of("0123456789") != std::string::npos &&
                        std::ranges::count(model.class_names, model.class_names[label]) == 1;
  return {.title = model.class_name(label),
          .label = is_named ? model.class_names[label] : std::to_string(label)};
}

void add_once(std::vector<GridRow>& rows, const GridRow& row) {
  if (std::ranges::count(rows, row.title, &GridRow::title) == 0) rows.push_back(row);
}

std::vector<GridRow> rows_in(const PreviewIndex& index, const fs::path& folder,
                             const ModelDescription& model) {
  std::vector<GridRow> rows;
  const bool shows_originals =
      index.has_rows && index.samples.size() > 1 && index.samples[1].caption == "Reconstructed";
  for (size_t at = 0; at < index.samples.size(); at += shows_originals ? 2 : 1) {
    std::string caption = index.samples[at].caption;
    if (shows_originals) {
      rows.push_back({.title = caption, .images = {folder / index.samples[at].file}});
      continue;
    }
    if (index.has_rows) caption = caption.substr(0, caption.rfind(" \u00b7 "));
    if (model.class_count == 0) add_once(rows, {.title = caption, .prompt = caption});
    for (int64_t label = 0; label < model.class_count; ++label) {
      if (model.class_name(label) == caption) add_once(rows, row_of_class(model, label));
    }
  }
  return rows;
}

PreviewConfig preview_config_of(const Contender& checkpoint, const Catalog& catalog) {
  try {
    return load_config(CheckpointFolder(checkpoint.path).config_file(), {}, catalog)
        .section<PreviewConfig>("preview");
  } catch (const InputError&) {
    return {};  // it may name a model that has moved
  }
}

PreviewRows rows_of_checkpoint(const Contender& checkpoint, const Catalog& catalog) {
  const ModelDescription& model = checkpoint.description;
  const PreviewConfig config = preview_config_of(checkpoint, catalog);
  PreviewRows found = {.seed = config.seed};
  if (const std::optional<RunFolder> run = run_of_checkpoint(checkpoint.path)) {
    const std::vector<int64_t> steps = steps_in(run->previews());
    for (const int64_t step : std::views::reverse(steps)) {
      const fs::path folder = preview_folder(*run, step);
      if (const auto index = PreviewIndex::read(folder))
        found = {rows_in(*index, folder, model), index->seed};
      if (!found.rows.empty()) break;
    }
  }
  if (found.rows.empty() && model.class_count > 0) {
    for (const int64_t label : config.labels) add_once(found.rows, row_of_class(model, label));
  } else if (found.rows.empty()) {
    for (const std::string& prompt : config.prompts)
      add_once(found.rows, {.title = prompt, .prompt = prompt});
  }
  // Where a teacher learns beside the student, the references are for it alone.
  if (fs::exists(CheckpointFolder(checkpoint.path).weights_file(kTeacher))) return found;
  for (GridRow& row : found.rows) {
    const auto at = std::ranges::find(config.prompts, row.title) - config.prompts.begin();
    if (at >= std::ssize(config.references) || config.references[at].empty()) continue;
    const fs::path& reference = config.references[at];
    if (std::error_code unreadable; fs::is_regular_file(reference, unreadable)) {
      row.images = {reference};
    } else {
      row.title += cat(" (without ", reference.filename().string(), ", which is not on this machine)");
    }
  }
  return found;
}

}  // namespace

PreviewRows rows_of_previews(const std::vector<Contender>& contenders, const Catalog& catalog) {
  std::optional<int64_t> first_seed;
  for (const Contender& contender : contenders) {
    if (contender.weights.empty()) continue;
    PreviewRows found = rows_of_checkpoint(contender, catalog);
    if (!found.rows.empty()) return found;
    first_seed = first_seed.value_or(found.seed);
  }
  PreviewRows classes = {.seed = first_seed.value_or(0)};
  const ModelDescription& model = contenders.back().description;
  for (int64_t label = 0; label < std::min(model.class_count, kClassesWithoutPreviews); ++label)
    classes.rows.push_back(row_of_class(model, label));
  return classes;
}

}  // namespace calotype
