#include "app/worker/check_forecast.h"

#include <algorithm>

#include "core/base/stopwatch.h"
#include "core/config/values.h"
#include "core/data/summary.h"
#include "core/families/catalog.h"
#include "core/hub/pending_downloads.h"
#include "core/train/crew.h"

namespace calotype {
namespace {

// Only a model's files tell its token and its stride. These are the coarsest of the published models'.
constexpr int64_t kAssumedTokenSide = 32;
constexpr int64_t kAssumedFrameStride = 4;

constexpr size_t kLeastTimedSteps = 3;
constexpr size_t kMostTimedSteps = 20;
constexpr double kEnoughTimedSeconds = 1;

/// As the job will ask for it.
FetchOptions fetch_options_of(const std::string& key) {
  if (key == "model.path") return {.parts = family_catalog().hub_parts()};
  return {.components = {"transformer", "transformer_2"}};
}

}  // namespace

Json pending_downloads(const Settings& settings) {
  Json pending = Json::array();
  for (const Field& field : settings.schema().fields) {
    const Json& name = settings.get(field.key);
    if (!field.may_be_hub_name || !name.is_string() || !looks_like_hub_name(name)) continue;
    const FetchOptions options = fetch_options_of(field.key);
    if (is_downloaded(name, options)) continue;
    const std::optional<uint64_t> bytes = bytes_to_download(name, options);
    pending.push_back({{"key", field.key}, {"name", name}, {"bytes", bytes ? Json(*bytes) : Json()}});
  }
  return pending;
}

Json report_without_model(const Settings& settings, const ReportProgress& progress) {
  const Dataset dataset(settings, {progress, true});
  const Views views(dataset, kAssumedTokenSide, settings, dataset.config().frames ? kAssumedFrameStride : 0);
  Json report = summarise_data(views, BatchPlan(views, settings));
  report.update({{"family", settings.get("model.family")},
                 {"steps", settings.get("train.steps")},
                 {"warnings", data_warnings(views)}});
  return report;
}

double measure_step_seconds(Job& job, const ReportProgress& progress) {
  progress({"Loading the model"});
  job.load();
  Crew crew(job);
  crew.prepare_data(progress);
  progress({"Timing a few steps"});
  crew.train_step();  // the first warms everything up
  std::vector<double> seconds;
  const Stopwatch all;
  while (seconds.size() < kLeastTimedSteps ||
         (seconds.size() < kMostTimedSteps && all.seconds() < kEnoughTimedSeconds)) {
    const Stopwatch one;
    crew.train_step();
    crew.train_step();  // two roles may take turns
    seconds.push_back(one.seconds() / 2);
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace calotype
