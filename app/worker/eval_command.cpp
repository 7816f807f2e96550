#include <cmath>
#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/console.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/config/loader.h"
#include "core/encoders/dinov2.h"
#include "core/eval/evaluation.h"
#include "core/families/registry.h"
#include "core/hub/model_files.h"
#include "core/media/image_writer.h"
#include "core/run/checkpoint_index.h"
#include "core/run/progress_bar.h"

namespace calotype {
namespace {

constexpr const char* kUsualFeatures = "facebook/dinov2-small";
constexpr const char* kUsualEvalCount = "1000";

/// The checkpoint's own settings, or for a published model the defaults at its size; then --data.
Settings data_settings_for(const RequestedModel& requested, const WorkerRequest& request) {
  const CheckpointFolder checkpoint(requested.source.path);
  const Catalog& catalog = all_families().catalog;
  const ModelDescription& model = requested.model->description();
  ConfigText config = {.text = cat("model: {family: ", model.family, "}\ndata: {resolution: ",
                                   std::llround(std::sqrt(model.size.width * model.size.height)), "}"),
                       .file = checkpoint.config_file()};
  if (checkpoint.is_checkpoint()) {
    config.text = read_file(config.file);
  } else if (!request.has("data")) {
    throw InputError(cat(request.get("model"), " does not say what it was trained on. Give --data."));
  }
  // Problems are passed over: what the run started from may be gone, and only its data matters here.
  Settings settings = read_config(config, catalog).settings;
  if (const auto path = request.find("data")) {
    for (const char* key : {"data.sources", "data.masks", "data.max_samples", "data.class_names",
                            "data.references", "data.only_classes", "data.without_classes"})
      settings.reset(key);
    settings.resolve("data.validation_fraction", 0.0);
    apply_argument(settings, "data.path", *path, "--data");
  }
  for (const Problem& problem : missing_paths(settings)) {
    if (!problem.key.starts_with("data.")) continue;
    throw InputError(problem.text() + (request.has("data") ? "" : "\nIf the data has moved, give --data."));
  }
  return settings;
}

/// Beside a checkpoint rather than in it, so that results outlive its removal and never touch its files.
fs::path results_folder(const ModelSource& source, const WorkerRequest& request) {
  if (request.has("out")) return resolve_path(request.get("out"));
  if (CheckpointFolder(source.path).is_checkpoint()) return source.path.string() + ".eval";
  return user_data_folder() / "evaluations";
}

Json measures_of(const Evaluation& evaluation, const RealPictures& real, const ModelDescription& model) {
  const Comparison& comparison = evaluation.comparison;
  Json nearest = Json::array();
  for (const int64_t sample : evaluation.closest) {
    nearest.push_back({model.class_count > 0 ? Json{"class", model.class_name(evaluation.labels[sample])}
                                             : Json{"prompt", evaluation.captions[sample]},
                       {"picture", real.name(comparison.nearest[sample].picture)},
                       {"distance", comparison.nearest[sample].distance}});
  }
  return {{"frechet_distance", comparison.frechet_distance},
          {"kernel_distance", comparison.kernel_distance},
          {"copying",
           {{"sample_median", comparison.sample_median},
            {"real_median", comparison.real_median},
            {"close_distance", comparison.real_close},
            {"close_share", comparison.close_share}}},
          {"nearest", nearest}};
}

void print_evaluation(const Evaluation& evaluation, const Json& report) {
  const Comparison& comparison = evaluation.comparison;
  print_table(
      {{"Compared",
        cat(counted(std::ssize(evaluation.labels), "sample"), " with ", format_count(evaluation.data_count),
            " of ", counted(report["data_size"], "real picture"))},
       {"Frechet distance", format_fixed(comparison.frechet_distance, 2)},
       {"Kernel distance", format_fixed(comparison.kernel_distance, 4)},
       {"Nearest real picture", cat("median ", format_fixed(comparison.sample_median, 4), " from a sample, ",
                                    format_fixed(comparison.real_median, 4), " from another real one")},
       {"Unusually close", cat(format_fixed(100 * comparison.close_share, 1),
                               "% of samples; far more than 5% suggests copying")},
       {"Report", report["report"]},
       {"Closest pairs", report["sheet"]}});
}

}  // namespace

int eval_command(const WorkerRequest& request) {
  const RequestedModel requested(request);
  const Model& model = *requested.model;
  if (model.first_frame() == FirstFrame::Required)
    throw InputError(
        "This model only continues a given picture, and `eval` compares first frames. Use its validation "
        "loss.");
  const SampleRequest sampler = requested.sample_request(request);
  const bool has_size = request.has("width") || request.has("height");
  const Settings data_settings = data_settings_for(requested, request);
  const fs::path folder = results_folder(requested.source, request);
  check_outside_dataset(data_settings, folder, "--out");

  ProgressBar bar;
  const StageObserver show = [&](const std::string& stage, int64_t done, int64_t total) {
    bar.show(stage, done, total, "");
  };
  const RealPictures real(data_settings, model, has_size ? std::optional(sampler.size) : std::nullopt,
                          [&](const TaskProgress& now) { show(now.task, now.done, now.total); });
  const std::string features_name = request.find("features").value_or(kUsualFeatures);
  // In fp32 whatever the sampler's precision, so that figures from different machines compare.
  const auto features =
      Dinov2::load(model_files(features_name, terminal_downloads()), {model.compute().device, at::kFloat});
  const int64_t feature_side =
      request.has("feature-size") ? std::stoll(request.get("feature-size")) : Dinov2::kUsualSide;
  if (request.has("feature-size") && feature_side % features->patch_size() != 0) {
    throw InputError(cat("--feature-size must be a multiple of ", features->patch_size(),
                         ", the size of a patch of ", features_name, ", but is ", feature_side, "."));
  }
  prepare_folder(folder, "--out");

  const int64_t count = std::stoll(request.find("count").value_or(kUsualEvalCount));
  const Evaluation evaluation = evaluate(
      model, real,
      {.count = count,
       .data_count = request.has("data-count") ? std::stoll(request.get("data-count")) : count,
       .seed = sampler.seed,
       .sampler = sampler.options},
      [&](const Tensor& pictures) { return features->pooled_features(pictures, feature_side); }, show);
  bar.finish();

  Json report = {
      {"model", requested.source.path.string()},
      {"weights", request.find("weights").value_or("auto")},
      {"precision", requested.settings.get("train.precision")},
      {"sampler", sampler.options},
      {"size", has_size ? Json({{"width", sampler.size.width}, {"height", sampler.size.height}}) : Json()},
      {"seed", sampler.seed},
      {"count", count},
      {"features", features_name},
      {"data", data_settings.get("data.path")},
      {"data_fingerprint", to_hex(real.fingerprint())},
      {"data_size", real.size()},
      {"data_count", evaluation.data_count}};
  if (feature_side != Dinov2::kUsualSide) report["feature_size"] = feature_side;
  // Named by its settings: the same evaluation replaces itself, and another stands beside it.
  const std::string stem = (folder / to_hex(hash_bytes(to_json_text(report))).substr(0, 12)).string();
  report.update(measures_of(evaluation, real, model.description()));
  report.update({{"report", stem + ".json"}, {"sheet", stem + ".png"}});
  write_file_atomically(stem + ".png", encode_image(evaluation.sheet, "sheet.png"));
  write_file_atomically(stem + ".json", to_json_text(report, 2) + "\n");
  request.has("json") ? print_json(report) : print_evaluation(evaluation, report);
  return kExitDone;
}

}  // namespace calotype
