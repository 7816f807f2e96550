#include "core/run/tensorboard_log.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tfevents.h"
#include "core/run/preview_index.h"

namespace calotype {
namespace {

constexpr size_t kMostHeldRecordBytes = 1 << 20;
constexpr size_t kLargestGrid = 1 << 28;

bool has_step(const Json& event) {
  return event.contains("step") && event["step"].is_number_integer();
}

/// The first step that an attempt reports anew. Step 0 has a validation and a preview.
int64_t first_step_after(const Json& start) {
  const int64_t step = start["step"];
  return step == 0 ? 0 : step + 1;
}

/// Parses only the lines that may be starts, since a long run has millions of others.
std::map<int64_t, int64_t> first_steps_of_attempts(const fs::path& events_file) {
  std::map<int64_t, int64_t> first_steps;
  std::ifstream lines(events_file);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("\"start\"") == std::string::npos) continue;
    Json event = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (has_step(event) && event["type"] == "start" && event["attempt"].is_number_integer())
      first_steps[event["attempt"]] = first_step_after(event);
  }
  return first_steps;
}

File claim_event_folder(const fs::path& path, TensorBoardLog::IfBusy if_busy) {
  create_folders(path);
  File folder(path, O_RDONLY | O_DIRECTORY);
  // Any other failure means a file system without locks.
  const int how = LOCK_EX | (if_busy == TensorBoardLog::IfBusy::Refuse ? LOCK_NB : 0);
  if (::flock(folder.descriptor(), how) != 0 && errno == EWOULDBLOCK) {
    throw InputError(cat(path.string(), " is being written by the run's trainer, or by another command. ",
                         "Point TensorBoard at it, or give --out another folder."));
  }
  return folder;
}

void add_metrics(tfevents::Summary& summary, const std::string& group, const Json& event) {
  if (!event.contains("metrics") || !event["metrics"].is_object()) return;
  for (const auto& [name, value] : event["metrics"].items()) {
    if (value.is_number() || value.is_null())
      summary.add_scalar(group + name, value.is_null() ? std::nan("") : value.get<double>());
  }
}

/// Empty if it is gone, or has not reached a mirror.
std::string grid_of(const RunFolder& run, int64_t step) {
  try {
    return read_file(preview_folder(run, step) / "grid.png", kLargestGrid);
  } catch (const IoError&) {
    return {};
  }
}

}  // namespace

fs::path tensorboard_folder(const RunFolder& run) {
  return run.path() / "tensorboard";
}

TensorBoardLog::TensorBoardLog(RunFolder run, const fs::path& folder, IfBusy if_busy)
    : run_(std::move(run)),
      folder_(claim_event_folder(folder, if_busy)),
      first_steps_(first_steps_of_attempts(run_.events_file())),
      events_(run_.events_file()) {}

void TensorBoardLog::catch_up() {
  do {
    for (const Json& event : events_.read_more()) {
      if (has_step(event)) take(event);
      if (records_.size() > kMostHeldRecordBytes) write_out();
    }
  } while (!events_.is_caught_up());
  write_out();
  if (file_ && file_->size() > written_) fs::resize_file(file_->path(), written_);
}

void TensorBoardLog::take(const Json& event) {
  const Json& type = event["type"];
  const int64_t step = event["step"];
  if (type == "start") begin_file(event);
  if (!file_) return;
  if (is_abandoned(event["attempt"], step)) {
    counts_.abandoned_steps += type == "step" ? 1 : 0;
    return;
  }
  tfevents::Summary summary;
  if (type == "step") {
    add_metrics(summary, "train/", event);
    for (const char* name : {"epoch", "samples_seen"}) {
      if (event.contains(name) && event[name].is_number())
        summary.add_scalar(cat("train/", name), event[name]);
    }
    ++counts_.steps;
  } else if (type == "skipped_step") {
    summary.add_scalar("train/skipped", 1);
  } else if (type == "validation") {
    add_metrics(summary, "validation/", event);
    ++counts_.validations;
  } else if (type == "preview") {
    summary.add_picture("previews/grid", grid_of(run_, step));
    counts_.previews += summary.empty() ? 0 : 1;
  }
  if (!summary.empty()) records_ += summary.record(event["time"], step);
}

void TensorBoardLog::begin_file(const Json& start) {
  write_out();
  if (file_) fs::resize_file(file_->path(), written_);  // drops the steps that have been abandoned since
  // Readers take files in the order of their names, which another machine's clock must not upset.
  const double time = start["time"];
  if (files_.empty()) born_ = static_cast<int64_t>(time);
  files_.push_back(folder_.path() /
                   cat("events.out.tfevents.", born_, ".calotype.", zero_padded(start["attempt"], 6)));
  file_.emplace(files_.back(), O_WRONLY | O_CREAT);
  written_ = 0;
  records_ = tfevents::version_record(time) + tfevents::restart_record(time, first_step_after(start));
}

bool TensorBoardLog::is_abandoned(int64_t attempt, int64_t step) const {
  return std::any_of(first_steps_.upper_bound(attempt), first_steps_.end(),
                     [&](const auto& later) { return step >= later.second; });
}

void TensorBoardLog::write_out() {
  if (records_.empty()) return;
  file_->write_at(written_, records_);
  written_ += records_.size();
  records_.clear();
}

}  // namespace calotype
