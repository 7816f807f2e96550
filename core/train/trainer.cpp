#include "core/train/trainer.h"

#include <torch/version.h>

#include <array>
#include <cmath>

#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/train/schedule.h"
#include "core/train/validation.h"

namespace calotype {
namespace {

constexpr int kNoiseBins = 10;
constexpr int64_t kMostLostFilesLogged = 20;
constexpr int64_t kLongestFrameSide = 256;
constexpr uint64_t kEventBytes = 1 << 16;

/// The loss or the weights left the numbers. Unlike other failures, nothing is saved after it.
struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Json loss_by_noise(const StepResult& result) {
  std::array<double, kNoiseBins> sums{};
  std::array<int, kNoiseBins> counts{};
  for (size_t index = 0; index < result.noise_levels.size(); ++index) {
    const int bin = std::clamp(static_cast<int>(result.noise_levels[index] * kNoiseBins), 0, kNoiseBins - 1);
    sums[bin] += result.example_losses[index];
    ++counts[bin];
  }
  Json means = Json::array();
  for (int bin = 0; bin < kNoiseBins; ++bin) {
    means.push_back(counts[bin] > 0 ? Json(std::round(sums[bin] / counts[bin] * 1e6) / 1e6) : Json());
  }
  return {{"mean", means}, {"count", counts}};
}

}  // namespace

Trainer::Trainer(Job& job, Reporter& reporter, ImageEncoder encode_image)
    : job_(job),
      reporter_(reporter),
      run_(reporter.run()),
      encode_image_(encode_image),
      steering_(reporter),
      optimizer_(job.settings.section<OptimizerConfig>("optimizer")),
      checkpoint_(job.settings.section<CheckpointConfig>("checkpoint")),
      preview_(job.settings.section<PreviewConfig>("preview")),
      validation_(job.settings.section<ValidationConfig>("validation")),
      held_out_(*job.plan, *job.examples),
      draws_(job.settings.get("train.seed")) {
  if (job.checkpoints.intact) saved_step_ = job.progress.step;
}

void Trainer::begin() {
  for (const fs::path& folder : {run_.path(), run_.checkpoints(), run_.previews()})
    remove_staging_leftovers(folder);
  const auto train = job_.settings.section<TrainConfig>("train");
  const int64_t parameters = job_.model->trained_parameter_count();
  reporter_.begin_attempt(train.name, {{"step", job_.progress.step},
                                       {"total_steps", job_.total_steps},
                                       {"device", job_.compute.device.str()},
                                       {"precision", train.precision},
                                       {"threads", train.threads},
                                       {"parameters", parameters},
                                       {"samples", job_.dataset->size()},
                                       {"versions", {{"calotype", kVersion}, {"libtorch", TORCH_VERSION}}}});
  reporter_.say(Level::Info, cat("Training ", counted(parameters, "parameter"), " on ",
                                 counted(job_.dataset->size(), "sample"), " for ",
                                 counted(job_.total_steps, "step"), " (", job_.compute.device.str(), ", ",
                                 train.precision, ", ", counted(train.threads, "thread"), ")."));
  for (const DamagedCheckpoint& damaged : job_.checkpoints.damaged) {
    set_aside(damaged);
    reporter_.say(Level::Warning, cat(damaged.text(), " It is set aside; falling back to ",
                                      job_.checkpoints.intact->path().filename().string(), "."));
  }
  if (job_.checkpoints.intact) {
    reporter_.say(Level::Info, cat("Resuming from step ", job_.progress.step, "."));
  } else if (reporter_.attempt() > 1) {
    reporter_.say(Level::Info, "There is no checkpoint to resume from, so the run starts again.");
  }
  Json changes = Json::array();
  for (const SettingChange& change : job_.changes) {
    changes.push_back({{"key", change.key}, {"before", change.before}, {"after", change.after}});
    reporter_.say(Level::Info, cat("Changed ", change.text()));
  }
  if (!changes.empty()) reporter_.event("settings_changed", {{"changes", changes}});
  for (const Notice& notice : job_.notices) reporter_.say(notice.level, notice.text);
}

RunState Trainer::run() {
  try {
    return train_to_end();
  } catch (const Abandoned& abandoned) {
    return end(RunState::Stopped, abandoned.what());
  } catch (const Interrupted& interrupted) {
    return end(RunState::Stopped, interrupted.what());
  } catch (const Diverged& diverged) {
    return end(RunState::Failed, cat(diverged.what(),
                                     " These weights were not saved. Lower optimizer.learning_rate, "
                                     "or check the samples named in the log, and resume."));
  } catch (const std::exception& error) {
    rescue();
    return end(RunState::Failed, cause_of(error));
  }
}

RunState Trainer::train_to_end() {
  const Progress& progress = job_.progress;
  const std::string config = job_.settings.to_yaml();
  steering_.insist("the config", kEventBytes, [&] { write_file_atomically(run_.config_file(), config); });
  if (LatentCache* cache = job_.examples->cache()) cache->fill(steering_.watcher());
  Loader loader(*job_.plan, *job_.examples, progress.cursor, progress.step + 1);
  if (is_due(preview_.every) && (progress.step == 0 || !fs::exists(preview_folder(run_, progress.step))))
    preview();

  if (progress.step == 0 && is_due(validation_.every)) validate();

  const Steering::Actions actions{[&] { return save(); }, [&] { return preview(); }};
  while (true) {
    const bool is_to_stop = !steering_.should_go_on(actions);
    if (is_to_stop || progress.step == job_.total_steps) {
      if (progress.step > 0 && !save())
        throw Diverged(cat("The model has diverged by step ", progress.step, "."));
      if (progress.step == job_.total_steps) return end(RunState::Finished, "");
      if (!steering_.should_stop()) continue;  // the stop was refused while the disk was full
      return end(RunState::Stopped, "");
    }
    const Stopwatch whole;
    const double held_before = steering_.seconds_held();
    train_step(loader);
    if (is_due(validation_.every)) validate();
    if (is_due(checkpoint_.every)) save();
    if (is_due(preview_.every)) preview();
    steering_.insist("the event log", kEventBytes, [&] { reporter_.flush(); });
    reporter_.add_time(whole.seconds() - (steering_.seconds_held() - held_before));
  }
}

bool Trainer::is_due(int64_t every) const {
  return every > 0 && (job_.progress.step % every == 0 || job_.progress.step == job_.total_steps);
}

void Trainer::train_step(Loader& loader) {
  const Stopwatch stopwatch;
  const StepData data = loader.next();
  report_lost_files(data.lost);
  const double rate = learning_rate_at(optimizer_, data.step, job_.total_steps);
  const StepResult result = job_.learner->train(data.batches, data.step, rate, draws_);
  Progress& progress = job_.progress;
  progress = {data.step, progress.samples_seen + data.example_count(),
              result.fault.empty() ? 0 : progress.skipped_in_a_row + 1, data.cursor};
  if (result.fault.empty()) {
    report_step(data, result, rate, stopwatch.seconds());
    return;
  }
  report_skip(data, result);
  if (progress.skipped_in_a_row >= job_.settings.get("train.max_skipped_steps")) {
    throw Diverged(cat("The last ", counted(progress.skipped_in_a_row, "step"),
                       " had to be skipped: ", result.fault, "."));
  }
}

void Trainer::report_step(const StepData& data, const StepResult& result, double rate, double seconds) {
  Json metrics = result.metrics;
  metrics["learning_rate"] = rate;
  if (data.pack_fill) metrics["pack_fill"] = *data.pack_fill;
  metrics["step_seconds"] = seconds;
  metrics["samples_per_second"] = static_cast<double>(data.example_count()) / seconds;
  metrics["memory_bytes"] = job_.compute.memory_bytes();
  reporter_.event("step", {{"step", data.step},
                           {"epoch", data.cursor.epoch},
                           {"samples_seen", job_.progress.samples_seen},
                           {"metrics", metrics},
                           {"loss_by_noise", loss_by_noise(result)}});
  reporter_.step_done(data.step, result.metrics.at("loss"));
}

void Trainer::report_skip(const StepData& data, const StepResult& result) {
  std::vector<std::string> names;
  std::vector<std::string> culprits;
  for (const Batch& batch : data.batches) {
    for (const Example& example : batch.examples) {
      const bool is_measured = names.size() < result.example_losses.size();
      if (is_measured && !std::isfinite(result.example_losses[names.size()]))
        culprits.push_back(example.name);
      names.push_back(example.name);
    }
  }
  reporter_.event(
      "skipped_step",
      {{"step", data.step}, {"reason", result.fault}, {"samples", names}, {"metrics", result.metrics}});
  reporter_.say(Level::Warning, cat("Skipped step ", data.step, ": ", result.fault, ". Samples: ",
                                    printable(join_some(culprits.empty() ? names : culprits, 4))));
  reporter_.step_done(data.step, std::nullopt);
}

void Trainer::report_lost_files(const std::vector<LostFile>& lost) {
  for (const auto& [sample, reason] : lost) {
    if (!lost_samples_.insert(sample).second) continue;
    const std::string name = job_.dataset->name(sample);
    const int64_t count = std::ssize(lost_samples_);
    reporter_.event("skipped_file",
                    {{"step", job_.progress.step + 1}, {"file", name}, {"reason", reason}, {"count", count}});
    if (count > kMostLostFilesLogged) continue;
    reporter_.say(
        Level::Warning,
        printable(cat("Skipping ", name, ": ", reason, ". That makes ", counted(count, "file"), ".",
                      count == kMostLostFilesLogged ? " Any more are listed in events.jsonl." : "")));
  }
}

bool Trainer::save() {
  if (saved_step_ == job_.progress.step) return true;
  if (!job_.learner->is_sound()) {
    reporter_.say(Level::Warning, cat("Step ", job_.progress.step,
                                      " is not saved: its weights no longer give a finite loss."));
    return false;
  }
  steering_.insist("a checkpoint", job_.learner->state_bytes(), [&] { write_checkpoint(); });
  return true;
}

void Trainer::write_checkpoint() {
  const int64_t step = job_.progress.step;
  const CheckpointFolder checkpoint = checkpoint_at(run_, step);
  reporter_.sync();  // a checkpoint is never ahead of its events
  {
    StagedFolder staged(checkpoint.path());
    job_.save(CheckpointFolder(staged.path()));
    staged.commit();
  }
  saved_step_ = step;
  reporter_.event("checkpoint", {{"step", step},
                                 {"path", checkpoint.path().lexically_relative(run_.path()).string()},
                                 {"bytes", checkpoint.size_bytes()}});
  reporter_.say(Level::Info, cat("Saved step ", step, "."));
  try {
    apply_retention(run_, checkpoint_.keep);
  } catch (const std::system_error& error) {
    reporter_.say(Level::Warning, cat("An old checkpoint stays: ", error.what()));
  }
}

/// A step that threw has changed nothing, so the work up to it can usually still be saved.
void Trainer::rescue() {
  try {
    if (job_.progress.step > saved_step_.value_or(0) && job_.learner->is_sound()) write_checkpoint();
  } catch (const std::exception& error) {
    reporter_.say(Level::Warning, cat("The last steps could not be saved: ", cause_of(error)));
  }
}

bool Trainer::preview() {
  const int64_t step = job_.progress.step;
  const bool is_averaged = preview_.weights == "ema" && job_.learner->has_averages();
  SampleSheet sheet;
  const auto draw = [&] {
    sheet = draw_sheet(*job_.model, job_.previews, {preview_.trajectory_frames, kLongestFrameSide},
                       encode_image_);
  };
  try {
    is_averaged ? job_.learner->with_averages(draw) : draw();
  } catch (const std::exception& error) {  // a picture is not worth a run
    reporter_.say(Level::Warning, cat("No preview at step ", step, ": ", cause_of(error)));
    return false;
  }
  sheet.index.step = step;
  sheet.index.attempt = reporter_.attempt();
  sheet.index.weights = is_averaged ? "ema" : "live";
  uint64_t bytes = kEventBytes;
  for (const auto& [name, file] : sheet.files) bytes += file.size();
  const fs::path folder = preview_folder(run_, step);
  steering_.insist("a preview", bytes, [&] {
    StagedFolder staged(folder);
    sheet.write(staged.path());
    staged.commit();
  });
  reporter_.event("preview", {{"step", step}, {"path", folder.lexically_relative(run_.path()).string()}});
  return true;
}

void Trainer::validate() {
  std::vector<LostFile> lost;
  const auto losses = validation_losses(*job_.learner, held_out_, job_.settings.get("train.seed"), lost);
  report_lost_files(lost);
  if (losses.empty()) return;
  reporter_.event("validation", {{"step", job_.progress.step}, {"metrics", losses}});
  reporter_.say(Level::Info, cat("Validation loss at step ", job_.progress.step, ": ",
                                 format_fixed(losses.at("loss"), 4)));
}

RunState Trainer::end(RunState state, const std::string& reason) {
  const int64_t step = job_.progress.step;
  if (!lost_samples_.empty()) {
    reporter_.say(Level::Warning,
                  "Skipped " + counted(std::ssize(lost_samples_), "file") + " that went bad during the run.");
  }
  if (state == RunState::Failed) {
    reporter_.say(Level::Error, reason);
  } else if (state == RunState::Stopped) {
    reporter_.say(Level::Info, reason.empty() ? cat("Stopped at step ", step, ".") : reason);
  } else {
    reporter_.say(Level::Info, cat("Finished ", counted(step, "step"), "."));
  }
  reporter_.set_state(state, reason);
  steering_.confirm_stop();
  return state;
}

}  // namespace calotype
