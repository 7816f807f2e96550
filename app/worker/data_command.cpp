// `calotype data` and `calotype caption`.
#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/data/browse/data_browser.h"
#include "core/families/registry.h"
#include "core/run/events.h"
#include "core/run/progress_bar.h"
#include "core/train/caption_checker.h"

namespace calotype {
namespace {

constexpr size_t kSamplesPrinted = 20;
constexpr size_t kLongestCaptionPrinted = 60;

void print_line(const Json& message) {
  std::cout << to_json_text(message) << '\n' << std::flush;
}

/// For a script or the studio it is lines of JSON, and otherwise a bar.
ReportProgress progress_shown_for(const WorkerRequest& request, ProgressBar& bar) {
  return [&bar, serves = request.has("serve"), since = Stopwatch(),
          wait = 1.0](const TaskProgress& now) mutable {
    if (since.seconds() < wait) return;
    since = Stopwatch();
    wait = 0.2;
    if (serves)
      return print_line({{"progress", {{"task", now.task}, {"done", now.done}, {"total", now.total}}}});
    bar.show(now.task, now.done, now.total, "");
  };
}

std::optional<RunFolder> run_named_by(const WorkerRequest& request) {
  return request.has("run") ? std::optional(RunFolder(request.get("run"))) : std::nullopt;
}

std::optional<ModelInput> recorded_input(const RunFolder& run) {
  for (const Json& event : EventReader(run.events_file()).read_more(size_t{1} << 16)) {
    if (event["type"] == "start" && event.contains("input")) return event["input"].get<ModelInput>();
  }
  return std::nullopt;
}

Settings settings_named_by(const WorkerRequest& request, std::vector<std::string> overrides) {
  fs::path file = request.get("config");
  if (const auto run = run_named_by(request))
    file = fs::exists(run->config_file()) || !fs::exists(run->launch_config()) ? run->config_file()
                                                                               : run->launch_config();
  std::ranges::copy(request.all("set"), std::back_inserter(overrides));
  return load_config(file, overrides, all_families().catalog);
}

std::unique_ptr<DataBrowser> open_browser(const WorkerRequest& request, const ReportProgress& progress) {
  const std::optional<RunFolder> run = run_named_by(request);
  Settings settings = settings_named_by(request, {"train.device=cpu"});  // to look takes no GPU
  if (const auto folder = request.find("thumbnails"))
    check_outside_dataset(settings, resolve_path(*folder), "--thumbnails");
  if (const auto input = run ? recorded_input(*run) : std::nullopt) {
    auto dataset = std::make_unique<Dataset>(settings, DatasetReading{progress});
    return std::make_unique<DataBrowser>(std::move(dataset), settings, *input, run);
  }
  if (!run) throw_problems(missing_paths(settings));
  Job job(std::move(settings), all_families(), run, {progress});
  return std::make_unique<DataBrowser>(std::move(job.dataset), job.settings, job.input(), run);
}

/// In place of a summary, for a run whose dataset cannot be read: the names that its events hold.
Json ranking_alone(const RunFolder& run, const std::string& problem) {
  const Json event = last_ranking_event(run);
  if (event.is_null()) throw InputError(problem);
  return {
      {"problem", problem}, {"ranking", {{"loss_step", event.at("step")}}}, {"highest", event.at("samples")}};
}

int serve_data(DataBrowser& browser, bool is_stand_in) {
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const Json asked = parse_json(line, "the request");
      if (is_stand_in && asked.contains("text"))
        throw InputError(
            "The run's host cannot be reached, so its captions cannot be saved. Try again once it answers.");
      print_line(browser.answer(asked));
    } catch (const std::exception& error) {
      print_line({{"error", error.what()}});
    }
  }
  return kExitDone;
}

std::string score_text(const Json& score) {
  return score.is_null() ? "" : format_fixed(score, 2);
}

std::string caption_opening(const Json& sample, bool reads_captions) {
  std::string text = sample[reads_captions ? "caption" : "class"];
  if (text.size() <= kLongestCaptionPrinted) return text;
  size_t end = kLongestCaptionPrinted;
  while ((text[end] & 0xc0) == 0x80 && end > 0) --end;  // not inside a character
  return text.substr(0, end) + "...";
}

void print_samples(const Json& report) {
  if (report.contains("highest")) {
    Table rows = {{"Sample", "Loss"}};
    for (const Json& sample : report["highest"])
      rows.push_back({sample["name"], score_text(sample["relative_loss"])});
    print_table(rows);
    std::cerr << "warning: there are only names: " << report["problem"].get<std::string>() << "\n";
    return;
  }
  const bool reads_captions = report["reads_captions"];
  const auto heading = [&](const char* text, const char* step) {
    return report["ranking"][step].is_null() ? "" : text;
  };
  Table rows = {{"Sample", "Size", "Bucket", "Split", heading("Loss", "loss_step"),
                 heading("Mismatch", "mismatch_step"), reads_captions ? "Caption" : "Class"}};
  for (const Json& sample : report["samples"]) {
    rows.push_back({sample["name"], cat(sample["width"], "x", sample["height"]),
                    sample["bucket"].get<std::string>() + (sample["masked"] == true ? ", masked" : ""),
                    sample["split"], score_text(sample["relative_loss"]), score_text(sample["mismatch"]),
                    caption_opening(sample, reads_captions)});
  }
  print_table(rows);
  if (report["matching"] > report["samples"].size())
    std::cout << "and " << format_count(report["matching"].get<int64_t>() - std::ssize(report["samples"]))
              << " more; --limit lists them.\n";
  std::cout << "\n";
  rows = {{"Bucket", "Samples"}};
  for (const Json& bucket : report["buckets"])
    rows.push_back({bucket["name"], format_count(bucket["samples"])});
  print_table(rows);
  if (!report["skipped"].empty())
    std::cout << "\nSkipped " << counted(std::ssize(report["skipped"]), "file") << ":\n";
  for (const Json& file : report["skipped"])
    std::cout << printable(
                     cat("  ", file["file"].get<std::string>(), ": ", file["reason"].get<std::string>()))
              << "\n";
  for (const Json& warning : report["warnings"])
    std::cerr << "warning: " << warning.get<std::string>() << "\n";
}

Json list_samples(DataBrowser& browser, const WorkerRequest& request) {
  Json report = browser.summary();
  const std::string sort = request.get("sort");
  if (!sort.empty() && report["ranking"][sort + "_step"].is_null()) {
    throw InputError(report["ranking"].value(
        "problem",
        sort == "loss"
            ? "--sort loss needs a run that has recorded its samples' losses. Train a few more steps."
            : "--sort mismatch needs a run whose captions were checked. Run `calotype check-captions RUN`."));
  }
  std::vector<View> views =
      browser.catalog().select({request.get("search"), request.get("bucket"), request.get("only"), sort});
  report["matching"] = views.size();
  const size_t limit = request.has("limit")  ? std::stoull(request.get("limit"))
                       : request.has("json") ? views.size()
                                             : kSamplesPrinted;
  views.resize(std::min(views.size(), limit));
  if (const auto folder = request.find("thumbnails")) {
    prepare_folder(resolve_path(*folder), "--thumbnails");
    report["samples"] = browser.write_thumbnails(views, std::stoi(request.find("side").value_or("256")),
                                                 resolve_path(*folder));
    return report;
  }
  report["samples"] = Json::array();
  for (const View view : views) report["samples"].push_back(browser.catalog().describe(view));
  return report;
}

int show_data(const WorkerRequest& request, ProgressBar& bar) {
  std::unique_ptr<DataBrowser> browser;
  Json report;
  try {
    browser = open_browser(request, progress_shown_for(request, bar));
  } catch (const InputError& error) {
    // What was asked of the samples themselves cannot be done with their names.
    if (!request.has("run") || request.has("set") || request.has("thumbnails")) throw;
    report = ranking_alone(*run_named_by(request), request.get("absence") + error.what());
  }
  bar.finish();
  if (browser) report = request.has("serve") ? browser->summary() : list_samples(*browser, request);
  if (browser && request.has("absence"))
    report["stand_in"] = request.get("absence") + "the same paths hold a dataset, which is shown instead.";
  if (request.has("serve")) {
    print_line({{"summary", report}});
    return browser ? serve_data(*browser, request.has("absence")) : kExitDone;
  }
  if (report.contains("stand_in")) std::cerr << "warning: " << report["stand_in"].get<std::string>() << "\n";
  request.has("json") ? print_json(report) : print_samples(report);
  return kExitDone;
}

int show_or_write_caption(const WorkerRequest& request, ProgressBar& bar) {
  const std::unique_ptr<DataBrowser> browser = open_browser(request, progress_shown_for(request, bar));
  bar.finish();
  const auto source = request.has("source") ? std::optional(std::stoi(request.get("source"))) : std::nullopt;
  const Json file =
      browser->caption(request.get("sample"), source, request.find("text"), request.find("if-version"));
  if (request.has("json")) {
    print_json(file);
  } else if (request.has("text")) {
    std::cout << "Saved " << printable(file["file"].get<std::string>()) << "\n";
  } else {
    for (const std::string& line : split(file["text"].get<std::string>(), '\n'))
      std::cout << printable(line) << "\n";
  }
  return kExitDone;
}

int check_captions_of_run(const WorkerRequest& request, ProgressBar& bar) {
  const RunFolder run = *run_named_by(request);
  if (steps_in(run.checkpoints()).empty())
    throw InputError("The run has no checkpoint yet. `calotype save` makes one in a running run.");
  const ReportProgress progress = progress_shown_for(request, bar);
  Job job(settings_named_by(request, {}), all_families(), run, {progress});
  job.load();
  const CaptionCheck check = check_captions(job, progress);
  check.write(run);
  bar.finish();
  const Json report = {{"step", check.step}, {"samples", check.mismatches.size()}};
  if (request.has("serve")) {
    print_line({{"summary", report}});
  } else if (request.has("json")) {
    print_json(report);
  } else {
    std::cout << "Checked " << counted(report["samples"], "sample") << " with step " << check.step
              << ". See the worst with: calotype data " << shell_quoted(run.path().string())
              << " --sort mismatch\n";
  }
  return kExitDone;
}

}  // namespace

int data_command(const WorkerRequest& request) {
  ProgressBar bar;
  const std::string task = request.get("task");
  if (task == "caption") return show_or_write_caption(request, bar);
  return task == "check-captions" ? check_captions_of_run(request, bar) : show_data(request, bar);
}

}  // namespace calotype
