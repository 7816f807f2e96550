#include <cstdlib>
#include <iostream>

#include "app/worker/check_forecast.h"
#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/data/dump.h"
#include "core/data/summary.h"
#include "core/families/catalog.h"
#include "core/families/registry.h"
#include "core/launch/hardware.h"
#include "core/run/progress_bar.h"
#include "core/train/estimates.h"

namespace calotype {
namespace {

constexpr size_t kMostBucketsShown = 12;
constexpr double kQuietSeconds = 1;  // a quick check shows no progress

uint64_t device_bytes(const Job& job, const WorkerRequest& request) {
  if (const auto gigabytes = request.find("memory")) return std::stoull(*gigabytes) << 30;
  return job.compute.device.is_cpu() ? cpu_facts().memory_bytes
                                     : gpu_facts().at(job.compute.device.index()).memory_bytes;
}

std::string fit_text(const Json& report) {
  const Json& proposal = report["proposal"];
  const std::string device = cat(
      "the ", format_bytes(static_cast<double>(usable_bytes(report["device_bytes"]))), " that can be used");
  std::string flags;
  for (const Json& setting : proposal["settings"]) flags += " --set " + setting.get<std::string>();
  const std::string with = cat("about ", format_bytes(proposal["memory_bytes"]), " with", flags);
  if (proposal["fits"] == true)
    return flags.empty() ? "yes, in " + device : cat("not in ", device, " as it is, but it needs ", with);
  return cat("not in ", device, flags.empty() ? "" : ": it still needs " + with,
             ". Lower data.resolution, or shard it over more GPUs");
}

Json check_report(const Job& job, uint64_t available) {
  const Proposal proposal = propose_settings(job, available);
  const auto train = job.settings.section<TrainConfig>("train");
  const Estimates estimates = estimate_needs(job);
  Json report = summarise_data(*job.views, *job.plan);
  report.update(
      {{"classes", job.model->description().class_count},
       {"family", job.model->description().family},
       {"parameters", job.model->trained_parameter_count()},
       {"steps", job.total_steps},
       {"steps_per_epoch", job.plan->steps_in_epoch()},
       {"device", job.compute.device.str()},
       {"precision", train.precision},
       {"threads", train.threads},
       {"ranks", estimates.ranks},
       {"memory_bytes", estimates.memory()},
       {"device_bytes", available},
       {"proposal",
        {{"settings", proposal.settings}, {"memory_bytes", proposal.memory}, {"fits", proposal.fits}}},
       {"model_bytes", estimates.model},
       {"activation_bytes", estimates.activations},
       {"parked_bytes", estimates.parked},
       {"index_bytes", estimates.index},
       {"checkpoint_bytes", estimates.checkpoint},
       {"cache_bytes", estimates.cache},
       {"disk_bytes", estimates.disk()},
       {"downloads", Json::array()},
       {"step_seconds", nullptr},
       {"warnings", Json::array()}});
  for (const Notice& notice : job.notices) report["warnings"].push_back(notice.text);
  if (const uint64_t parked = estimates.parked * estimates.ranks;
      parked > usable_bytes(cpu_facts().memory_bytes)) {
    report["warnings"].push_back(cat("Idle experts wait in the computer's memory, and may need ",
                                     format_bytes(static_cast<double>(parked)),
                                     " of it, which is more than there is. Train one expert, shard them, or "
                                     "lower memory.frozen_weights."));
  }
  return report;
}

/// The fullest first.
std::string bucket_list(Json buckets) {
  std::stable_sort(buckets.begin(), buckets.end(),
                   [](const Json& a, const Json& b) { return a["samples"] > b["samples"]; });
  std::vector<std::string> sizes;
  for (const Json& bucket : buckets) {
    const std::string length = bucket.contains("frames") ? " in " + counted(bucket["frames"], "frame") : "";
    sizes.push_back(
        cat(bucket["width"], "x", bucket["height"], length, " (", format_count(bucket["samples"]), ")"));
  }
  return join_some(sizes, kMostBucketsShown);
}

Table data_rows(const Json& report) {
  std::string counts = cat(counted(report["samples"], "sample"),
                           report.value("classes", 0) > 0 ? " in " + counted(report["classes"], "class") : "",
                           ", ", format_count(report["captioned"]), " captioned");
  if (report.contains("clips")) counts += ", " + counted(report["clips"], "clip");
  if (report["masked"] > 0) counts += cat(", ", format_count(report["masked"]), " masked");
  if (report["with_references"] > 0)
    counts += cat(", ", format_count(report["with_references"]), " with references");
  if (report["validation"] > 0)
    counts += cat(", ", format_count(report["validation"]), " held out for validation");
  Table rows = {{"Data", counts}};
  for (const Json& source : report["sources"]) {
    rows.push_back(
        {"Source", cat(source["path"].get<std::string>(), ": ", counted(source["samples"], "sample"),
                       source["repeats"] != 1 ? cat(" x ", source["repeats"].get<double>()) : "", " (",
                       join(source["kinds"], ", "), ")")});
  }
  if (!report["class_names"].empty()) rows.push_back({"Classes", join_some(report["class_names"], 10)});
  rows.push_back({"Sizes", bucket_list(report["buckets"])});
  if (!report["pack_fill"].is_null()) {
    rows.push_back({"Packs", format_fixed(100 * report["pack_fill"].get<double>(), 1) + "% full"});
  }
  std::vector<std::string> others;
  for (const auto& [extension, count] : report["other_files"].items()) {
    others.push_back(
        cat(format_count(count), extension.empty() ? " without an extension" : " ." + extension));
  }
  if (!others.empty()) rows.push_back({"Unused", join_some(others, 10)});
  return rows;
}

void print_skipped(const Json& report) {
  if (const Json& skipped = report["skipped"]; !skipped.empty()) {
    std::cout << "Skipped " << counted(std::ssize(skipped), "file") << ":\n";
    for (const Json& file : skipped) {
      const std::string source =
          report["sources"].size() > 1 ? cat("source ", file["source"].get<int>() + 1, ", ") : "";
      std::cout << printable(cat("  ", source, file["file"].get<std::string>(), ": ",
                                 file["reason"].get<std::string>()))
                << "\n";
    }
    std::cout << "\n";
  }
}

Table model_rows(const Json& report) {
  const auto bytes = [&](const char* key) { return format_bytes(report[key]); };
  Table rows = {
      {"Model", cat(report["family"].get<std::string>(), ", ", counted(report["parameters"], "parameter"))},
      {"Length",
       cat(counted(report["steps"], "step"), "; an epoch is ", format_count(report["steps_per_epoch"]))},
      {"Compute", cat(report["device"].get<std::string>(), ", ", report["precision"].get<std::string>(), ", ",
                      counted(report["threads"], "thread"))},
      {"Memory", cat("about ", bytes("memory_bytes"),
                     report["ranks"] > 1 ? cat(" on each of ", report["ranks"], " ranks") : "", ": ",
                     bytes("model_bytes"), " of weights and state, ", bytes("activation_bytes"),
                     " of activations, ", bytes("index_bytes"), " of data")},
      {"Fits", fit_text(report)},
      {"Disk", cat("about ", bytes("disk_bytes"), ": ", bytes("checkpoint_bytes"), " a checkpoint",
                   report["cache_bytes"] > 0 ? cat(", and ", bytes("cache_bytes"), " to cache") : "")}};
  if (const Json& seconds = report["step_seconds"]; seconds.is_number()) {
    rows.push_back(
        {"Time", cat("about ", format_duration(seconds.get<double>() * report["steps"].get<double>()), " at ",
                     format_fixed(seconds, 3), " s a step, besides previews and checkpoints")});
  }
  return rows;
}

Table download_rows(const Json& report) {
  Table rows;
  for (const Json& model : report["downloads"]) {
    rows.push_back({"Download", cat(model["name"].get<std::string>(), ": ",
                                    model["bytes"].is_null() ? "of unknown size, as the hub is out of reach"
                                                             : format_bytes(model["bytes"]))});
  }
  return rows;
}

void print_report(const Json& report) {
  print_skipped(report);
  const bool has_model = report["downloads"].empty();
  Table rows = data_rows(report);
  std::ranges::copy(has_model ? model_rows(report) : download_rows(report), std::back_inserter(rows));
  print_table(rows);
  for (const Json& warning : report["warnings"])
    std::cerr << "warning: " << warning.get<std::string>() << "\n";
  std::cout << (has_model ? "Ready to train.\n"
                          : "The data is ready. Memory, disk and the exact sizes need the model: leave out "
                            "--no-download.\n");
}

}  // namespace

int check_command(const WorkerRequest& request) {
  const Catalog& catalog = request.has("no-download") ? family_catalog() : all_families().catalog;
  Settings settings = load_config(request.get("config"), request.all("set"), catalog);
  throw_problems(missing_paths(settings));
  const std::optional<std::string> dump = request.find("dump");
  if (dump) {
    check_outside_dataset(settings, resolve_path(*dump), "--dump");
    prepare_folder(resolve_path(*dump), "--dump");
  }

  ProgressBar bar;
  const ReportProgress progress = [&bar, since_start = Stopwatch()](const TaskProgress& now) {
    if (since_start.seconds() > kQuietSeconds) bar.show(now.task, now.done, now.total, "");
  };
  const auto finish = [&](const Json& report) {
    bar.finish();
    request.has("json") ? print_json(report) : print_report(report);
    return kExitDone;
  };
  if (request.has("no-download")) {
    if (const Json downloads = pending_downloads(settings); !downloads.empty()) {
      if (dump) throw InputError("--dump needs the model, which is not here yet. Leave out --no-download.");
      Json report = report_without_model(settings, progress);
      report["downloads"] = downloads;
      return finish(report);
    }
    ::setenv("HF_HUB_OFFLINE", "1", 1);  // nor a newer revision, nor what a model's own files name
  }
  Job job(std::move(settings), all_families(), std::nullopt, {progress, true});
  if (dump) {
    dump_samples(*job.views, static_cast<int>(job.model->autoencoder().image_channels()), resolve_path(*dump),
                 progress);
  }
  Json report = check_report(job, device_bytes(job, request));
  if (request.has("time")) {
    if (report["ranks"] > 1)
      throw InputError("--time measures one rank. Leave it out, or add --set parallel.ranks=1.");
    report["step_seconds"] = measure_step_seconds(job, progress);
  }
  return finish(report);
}

}  // namespace calotype
