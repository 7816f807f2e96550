#include "app/worker/compare_plan.h"

#include <set>

#include "app/worker/model_request.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/compare/preview_rows.h"
#include "core/families/registry.h"
#include "core/train/previews.h"

namespace calotype {
namespace {

constexpr int64_t kMostCells = 2000;
constexpr std::string_view kVariantSeparator = " \u00b7 ";
/// The flags that every cell is drawn with: those that change it, and those that do not.
const std::vector<std::string> kDecisiveFlags = {"width",  "height",         "frames",   "precision",
                                                 "device", "frozen-weights", "tile-size"};
const std::vector<std::string> kOtherFlags = {"set", "gpus", "threads", "stream-blocks"};

/// Each once. An axis that was not given has one value, which is empty.
std::vector<std::string> axis_values(const WorkerRequest& request, const std::string& flag) {
  std::vector<std::string> values;
  for (const std::string& value : request.all(flag)) {
    if (value.empty() && flag != "prompt") throw InputError(cat("--", flag, " must not be empty."));
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return values.empty() ? std::vector<std::string>{""} : values;
}

std::string joined_variant(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, kVariantSeparator);
}

bool cell_is_whole(const fs::path& folder) {
  const std::optional<PreviewIndex> index = PreviewIndex::read(folder);
  if (!index || index->samples.size() != 1) return false;
  const PreviewSample& sample = index->samples[0];
  return std::ranges::all_of(
      std::array{sample.file, sample.state_strip, sample.estimate_strip, sample.clip_file, sample.clip_strip},
      [&](const std::string& name) { return fs::exists(folder / name); });
}

}  // namespace

ComparePlan::ComparePlan(const WorkerRequest& request, CellCache& cache)
    : trajectory_frames(std::stoll(request.find("trajectory-frames").value_or("8"))) {
  open_contenders(request, cache);
  if (request.has("lora-strength") && std::ranges::none_of(contenders, &Contender::is_lora))
    throw InputError("--lora-strength needs a LoRA, and none of these models is one. Leave it out.");
  tell_namesakes_apart();
  for (size_t contender = 0; contender < contenders.size(); ++contender) add_columns(request, contender);
  add_rows(request);
  if (const int64_t cells = std::ssize(grid.rows) * std::ssize(columns); cells > kMostCells) {
    throw InputError(cat(counted(std::ssize(grid.rows), "row"), " of ",
                         counted(std::ssize(columns), "column"), " make more than ", format_count(kMostCells),
                         " cells. Give fewer models, prompts, seeds or values."));
  }
  warn_of_unlike_noise(request);
  grid.cells.resize(grid.rows.size());
  for (size_t row = 0; row < grid.rows.size(); ++row) {
    for (size_t column = 0; column < columns.size(); ++column)
      grid.cells[row].push_back(look_up(row, column, cache));
  }
  check_rows();
}

void ComparePlan::open_contenders(const WorkerRequest& request, const CellCache& cache) {
  const std::vector<std::string> models = request.all("model");
  const std::vector<std::string> titles = request.all("title");
  if (!titles.empty() && titles.size() != models.size()) {
    throw InputError(cat("There are ", counted(std::ssize(titles), "title"), " for ",
                         counted(std::ssize(models), "model"), ". Give a --title for each, or none."));
  }
  for (size_t at = 0; at < models.size(); ++at) {
    std::string model = models[at];
    const size_t first = contenders.size();
    for (const std::string& weights : axis_values(request, "weights")) {
      const bool is_live = weights == "live";
      WorkerRequest opening("compare");
      opening.add("model", model);
      if (is_live) opening.add("weights", weights);
      Contender contender =
          contender_of(open_requested_model(opening), is_live ? WhichWeights::Live : WhichWeights::Best);
      model = contender.path;  // a run may save again meanwhile
      if (!titles.empty()) contender.name = titles[at];
      if (weights == "ema" && contender.weights == "live")
        grid.warnings.push_back(cat(contender.name, " has no averaged weights, so its live ones are shown."));
      if (contenders.size() == first || contenders.back().weights != contender.weights)
        contenders.push_back(std::move(contender));
    }
  }
  if (!request.has("base")) return;
  const auto trained =
      std::ranges::find_if(contenders, [](const Contender& one) { return !one.weights.empty(); });
  if (trained == contenders.end())
    throw InputError("--base needs a run or a checkpoint, and these are all published models. Leave it out.");
  contenders.insert(contenders.begin(),
                    base_of(*trained, all_families(), terminal_downloads(), cache.folder()));
}

/// Runs of one recipe share a name, and then their folders tell them apart.
void ComparePlan::tell_namesakes_apart() {
  std::map<std::string, std::set<fs::path>> paths;
  for (const Contender& contender : contenders) paths[contender.name].insert(contender.path);
  for (Contender& contender : contenders) {
    if (contender.is_base || paths[contender.name].size() < 2) continue;
    const std::optional<RunFolder> run = run_of_checkpoint(contender.path);
    contender.name += cat(" (", (run ? run->path() : contender.path.parent_path()).filename().string(), ")");
  }
}

void ComparePlan::add_columns(const WorkerRequest& request, size_t contender) {
  const Contender& own = contenders[contender];
  WorkerRequest shared("sample");
  for (const auto* flags : {&kDecisiveFlags, &kOtherFlags}) {
    for (const std::string& flag : *flags) shared.add_all(flag, request.all(flag));
  }
  const std::string weights = !request.has("weights") ? "" : own.weights == "ema" ? "EMA" : own.weights;
  for (const std::string& strength :
       own.is_lora() ? axis_values(request, "lora-strength") : std::vector<std::string>{""}) {
    const std::string blend = joined_variant({weights, strength.empty() ? "" : "strength " + strength});
    for (const std::string& guidance : axis_values(request, "guidance")) {
      for (const std::string& steps : axis_values(request, "steps")) {
        WorkerRequest flags = shared;
        if (!strength.empty()) flags.add("lora-strength", strength);
        if (!guidance.empty()) flags.add("guidance", guidance);
        if (!steps.empty()) flags.add("steps", steps);
        const Json options = requested_settings(own.description, flags).values_of("sample");
        grid.columns.push_back(
            {.name = own.name,
             .variant = joined_variant({blend, guidance.empty() ? "" : "guidance " + guidance,
                                        steps.empty() ? "" : counted(options.at("steps"), "step")}),
             .model = own.path,
             .is_base = own.is_base,
             .weights = own.weights,
             .lora_strength = own.is_lora()
                                  ? std::optional(strength.empty() ? 1 : parse_lora_strength(strength))
                                  : std::nullopt,
             .options = options});
        if (own.description.class_count == 0) flags.add_all("negative", request.all("negative"));
        columns.push_back({contender, joined_variant({own.name, blend}), flags});
      }
    }
  }
}

void ComparePlan::add_rows(const WorkerRequest& request) {
  std::vector<std::string> images;
  for (const std::string& typed : request.all("image")) {
    if (!fs::is_regular_file(images.emplace_back(resolve_path(typed))))
      throw InputError(cat("--image: ", printable(typed), " is not a file. Check the path."));
  }
  const PreviewRows previewed = rows_of_previews(contenders, all_families().catalog);
  std::vector<GridRow> subjects;
  if (request.has("prompt")) {
    for (const std::string& prompt : axis_values(request, "prompt"))
      subjects.push_back({.title = prompt, .prompt = prompt});
  }
  if (request.has("label")) {
    const ModelDescription& classes = contenders.back().description;
    for (const std::string& label : axis_values(request, "label")) {
      std::string title = label;
      for (int64_t number = 0; number < classes.class_count; ++number) {
        if (label == std::to_string(number)) title = classes.class_name(number);
      }
      subjects.push_back({.title = title, .label = label});
    }
  }
  if (subjects.empty()) {
    const bool has_words = !previewed.rows.empty() && (previewed.rows[0].prompt || previewed.rows[0].label);
    if (has_words || images.empty()) {
      subjects = previewed.rows;
    } else {
      for (const std::string& image : std::exchange(images, {}))
        subjects.push_back({.title = fs::path(image).filename(), .images = {image}});
    }
  }
  if (subjects.empty())
    throw InputError("None of these models has previews to take prompts from. Give --prompt or --label.");
  for (GridRow& row : subjects) {
    if (!images.empty()) row.images = images;
    for (const std::string& seed : axis_values(request, "seed")) {
      row.seed = seed.empty() ? previewed.seed : std::stoll(seed);
      grid.rows.push_back(row);
    }
  }
}

void ComparePlan::warn_of_unlike_noise(const WorkerRequest& request) {
  std::set<std::string> sizes;
  for (const Contender& contender : contenders) {
    const ModelDescription& own = contender.description;
    const std::string frames = request.find("frames").value_or(cat(own.frames));
    sizes.insert(cat(request.find("width").value_or(cat(own.size.width)), "x",
                     request.find("height").value_or(cat(own.size.height)),
                     own.frames > 0 ? cat(" in ", frames, " frames") : ""));
  }
  if (sizes.size() < 2) return;
  grid.warnings.push_back(cat("These models draw at different sizes (",
                              join({sizes.begin(), sizes.end()}, ", "),
                              "), so a row's noise is not the same. Give them one width and height."));
}

WorkerRequest ComparePlan::flags_of(size_t row, size_t column) const {
  const GridRow& subject = grid.rows[row];
  WorkerRequest flags = columns[column].flags;
  if (subject.prompt) flags.add("prompt", *subject.prompt);
  if (subject.label) flags.add("label", *subject.label);
  return flags.add("seed", std::to_string(subject.seed)).add_all("image", subject.images);
}

GridCell ComparePlan::look_up(size_t row, size_t column, CellCache& cache) const {
  const GridRow& subject = grid.rows[row];
  const Contender& contender = contenders[columns[column].contender];
  const auto refused = [](const std::string& problem) {
    return GridCell{.state = GridCell::State::Refused, .problem = problem};
  };
  const bool has_classes = contender.description.class_count > 0;
  if (subject.prompt && has_classes) return refused("This model draws classes, and reads no prompt.");
  if (subject.label && !has_classes) return refused("This model has no classes.");

  const WorkerRequest& flags = columns[column].flags;
  Json key = {{"model", contender.fingerprint},
              {"lora_strength", grid.columns[column].lora_strength.value_or(1)},
              {"options", grid.columns[column].options},
              {"negative", flags.get("negative")},
              {"seed", subject.seed},
              {"trajectory_frames", trajectory_frames}};
  for (const std::string& flag : kDecisiveFlags) key[flag] = flags.get(flag);
  for (const std::string& image : subject.images) key["images"].push_back(hash_file(image));
  if (subject.prompt) key["prompt"] = *subject.prompt;
  try {
    if (subject.label) key["label"] = parse_label(*subject.label, contender.description);
  } catch (const InputError& error) {
    return refused(error.what());
  }
  const fs::path folder = cache.entry(key);
  if (fs::exists(folder / kRefusalFile)) return refused(read_file(folder / kRefusalFile));
  return {cell_is_whole(folder) ? GridCell::State::Cached : GridCell::State::Missing, folder};
}

void ComparePlan::check_rows() const {
  for (size_t row = 0; row < grid.rows.size(); ++row) {
    const std::vector<GridCell>& cells = grid.cells[row];
    if (std::ranges::count(cells, GridCell::State::Refused, &GridCell::state) < std::ssize(cells)) continue;
    throw InputError(
        cat("No model can draw '", printable(grid.rows[row].title), "'. ", cells.back().problem));
  }
}

}  // namespace calotype
