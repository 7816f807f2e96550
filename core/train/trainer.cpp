#include "core/train/trainer.h"

#include <torch/version.h>

#include <array>
#include <cmath>

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/run/checkpoint_marks.h"
#include "core/run/run_origin.h"
#include "core/train/preview_edit.h"

namespace calotype {
namespace {

constexpr int kNoiseBins = 10;
constexpr int64_t kMostLostFilesLogged = 20;

constexpr double kRankReportSeconds = 5;
constexpr uint64_t kEventBytes = 1 << 16;

/// The loss or the weights left the numbers. Unlike other failures, nothing is saved after it.
struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// To keep the events short.
Json rounded(double value) {
  return std::isfinite(value) ? Json(std::round(value * 1e6) / 1e6) : Json();
}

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
    means.push_back(counts[bin] > 0 ? rounded(sums[bin] / counts[bin]) : Json());
  }
  return {{"mean", means}, {"count", counts}};
}

}  // namespace

Trainer::Trainer(Job& job, Reporter& reporter, ImageEncoder encode_image)
    : job_(job),
      crew_(job),
      reporter_(reporter),
      run_(reporter.run()),
      encode_image_(encode_image),
      steering_(reporter),
      losses_(job, reporter),
      checkpoint_(job.settings.section<CheckpointConfig>("checkpoint")),
      preview_(job.settings.section<PreviewConfig>("preview")),
      validation_(job.settings.section<ValidationConfig>("validation")) {
  if (job.checkpoints.intact) saved_step_ = job.progress.step;
}

void Trainer::begin() {
  for (const fs::path& folder : {run_.path(), run_.checkpoints(), run_.previews()})
    remove_staging_leftovers(folder);
  const auto train = job_.settings.section<TrainConfig>("train");
  const int64_t parameters = job_.model->trained_parameter_count();
  const int64_t ranks = job_.world().size();
  const std::string sharding = job_.settings.get("parallel.sharding");
  Json start = {{"step", job_.progress.step},
                {"total_steps", job_.total_steps},
                {"device", job_.compute.device.str()},
                {"precision", train.precision},
                {"threads", train.threads},
                {"ranks", ranks},
                {"sharding", sharding},
                {"processes", crew_.processes()},
                {"parameters", parameters},
                {"samples", job_.dataset->size()},
                {"input", job_.input()},
                {"versions", {{"calotype", kVersion}, {"libtorch", TORCH_VERSION}}}};
  if (!job_.checkpoints.intact)
    start.update(RunOrigin::of(job_.started_from, job_.model->description().to_json()).event_fields());
  reporter_.begin_attempt(train.name, start);
  reporter_.say(Level::Info,
                cat("Training ", counted(parameters, "parameter"), " on ",
                    counted(job_.dataset->size(), "sample"), " for ", counted(job_.total_steps, "step"), " (",
                    job_.compute.device.str(), ", ", train.precision, ", ", counted(train.threads, "thread"),
                    ranks > 1 ? cat(" on each of ", ranks, " ranks, sharding ", sharding) : "", ")."));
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
  report_changes(job_.changes);
  for (const Notice& notice : job_.notices) reporter_.say(notice.level, notice.text);
  losses_.restore();
}

void Trainer::report_changes(const std::vector<SettingChange>& changes) {
  Json listed = Json::array();
  for (const SettingChange& change : changes) {
    listed.push_back({{"key", change.key}, {"before", change.before}, {"after", change.after}});
    reporter_.say(Level::Info, cat("Changed ", change.text()));
  }
  if (!listed.empty()) reporter_.event("settings_changed", {{"changes", listed}});
}

Verdict Trainer::run() {
  World& world = job_.world();
  try {
    train_to_end();
    return end(job_.progress.step == job_.total_steps ? RunState::Finished : RunState::Stopped, "");
  } catch (const Abandoned& abandoned) {
    return end(RunState::Stopped, abandoned.what());
  } catch (const Interrupted& interrupted) {
    return end(RunState::Stopped, interrupted.what());
  } catch (const Diverged& diverged) {
    const std::string cause = cat(diverged.what(),
                                  " These weights were not saved. Lower optimizer.learning_rate, "
                                  "or check the samples named in the log, and resume.");
    return world.conclude(world.blame_self(cause, kExitFailure, true));
  } catch (const std::exception& error) {
    if (world.size() == 1) rescue();
    return world.conclude(verdict_of(error, world));
  }
}

void Trainer::train_to_end() {
  const Progress& progress = job_.progress;
  const std::string config = job_.settings.to_yaml();
  steering_.insist("the config", kEventBytes, [&] { write_file_atomically(run_.config_file(), config); });
  crew_.prepare_data(steering_.watcher());
  try {
    if (const auto subjects = noted_subjects(run_)) edit_previews(*subjects);
  } catch (const InputError& error) {
    reporter_.say(Level::Warning, cat("The previews are those of the launch again. ", error.what()));
  }
  if (progress.step == 0 && checkpoint_.at_start) save();
  if (is_due(preview_.every) && (progress.step == 0 || !fs::exists(preview_folder(run_, progress.step))))
    preview();

  if (progress.step == 0 && is_due(validation_.every)) validate();

  const Steering::Actions actions{
      [&] { return save(); }, [&] { return preview(); },
      [&](const Json& edit) { edit_previews(edited_subjects(edit, job_.settings, *job_.model)); }};
  while (true) {
    const bool is_to_stop = !steering_.should_go_on(actions);
    if (is_to_stop || progress.step == job_.total_steps) {
      if (progress.step > 0 && !save())
        throw Diverged(cat("The model has diverged by step ", progress.step, "."));
      if (progress.step == job_.total_steps || steering_.should_stop()) return;
      continue;  // the stop was refused while the disk was full
    }
    const Stopwatch whole;
    const double held_before = steering_.seconds_held();
    train_step();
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

void Trainer::train_step() {
  const Crew::Step step = crew_.train_step();
  report_lost_files(step.data.lost, step.data.step);
  step.result.fault.empty() ? report_step(step) : report_skip(step);
  report_ranks();
  if (const int64_t skipped = job_.progress.skipped_in_a_row;
      skipped >= job_.settings.get("train.max_skipped_steps"))
    throw Diverged(
        cat("The last ", counted(skipped, "step"), " had to be skipped: ", step.result.fault, "."));
}

void Trainer::report_step(const Crew::Step& step) {
  const StepData& data = step.data;
  Json metrics = step.result.metrics;
  metrics["learning_rate"] = step.rate;
  if (data.pack_fill()) metrics["pack_fill"] = *data.pack_fill();
  metrics["step_seconds"] = step.seconds;
  metrics["samples_per_second"] = static_cast<double>(data.examples) / step.seconds;
  metrics["memory_bytes"] = step.memory_bytes;
  Json event = {{"step", data.step},
                {"epoch", data.cursor.epoch},
                {"samples_seen", job_.progress.samples_seen},
                {"metrics", metrics},
                {"loss_by_noise", loss_by_noise(step.result)}};
  for (const auto& [name, values] : step.result.series) {
    for (const double value : values) event[name].push_back(rounded(value));
  }
  reporter_.event("step", event);
  losses_.record(step);
  reporter_.step_done(data.step, step.result.metrics.at("loss"));
}

void Trainer::report_skip(const Crew::Step& step) {
  const StepResult& result = step.result;
  std::vector<std::string> culprits;
  for (size_t index = 0; index < result.example_losses.size(); ++index) {
    if (!std::isfinite(result.example_losses[index])) culprits.push_back(result.samples.at(index));
  }
  reporter_.event("skipped_step", {{"step", step.data.step},
                                   {"reason", result.fault},
                                   {"samples", result.samples},
                                   {"metrics", result.metrics}});
  reporter_.say(Level::Warning, cat("Skipped step ", step.data.step, ": ", result.fault, ". Samples: ",
                                    printable(join_some(culprits.empty() ? result.samples : culprits, 4))));
  reporter_.step_done(step.data.step, std::nullopt);
}

void Trainer::report_ranks() {
  if (since_ranks_reported_ && since_ranks_reported_->seconds() < kRankReportSeconds) return;
  since_ranks_reported_ = Stopwatch();
  reporter_.event("ranks", {{"step", job_.progress.step}, {"ranks", crew_.figures()}});
}

void Trainer::report_lost_files(const std::vector<LostFile>& lost, int64_t step) {
  for (const auto& [sample, reason] : lost) {
    if (!lost_samples_.insert(sample).second) continue;
    const std::string name = job_.dataset->name(sample);
    const int64_t count = std::ssize(lost_samples_);
    reporter_.event("skipped_file", {{"step", step}, {"file", name}, {"reason", reason}, {"count", count}});
    if (count > kMostLostFilesLogged) continue;
    reporter_.say(
        Level::Warning,
        printable(cat("Skipping ", name, ": ", reason, ". That makes ", counted(count, "file"), ".",
                      count == kMostLostFilesLogged ? " Any more are listed in events.jsonl." : "")));
  }
}

bool Trainer::save() {
  if (saved_step_ == job_.progress.step) return true;
  if (!crew_.is_sound()) {
    reporter_.say(Level::Warning, cat("Step ", job_.progress.step,
                                      " is not saved: its weights no longer give a finite loss."));
    return false;
  }
  uint64_t bytes = 0;
  for (const StateFile& file : job_.learner->state_files()) bytes += file.whole_bytes();
  steering_.insist("a checkpoint", bytes, [&] { write_checkpoint(); });
  return true;
}

void Trainer::write_checkpoint() {
  const int64_t step = job_.progress.step;
  const CheckpointFolder checkpoint = checkpoint_at(run_, step);
  reporter_.sync();  // a checkpoint is never ahead of its events
  {
    StagedFolder staged(checkpoint.path());
    losses_.save(CheckpointFolder(staged.path()));
    crew_.save(CheckpointFolder(staged.path()));
    remove_note_and_scores(checkpoint);  // of an earlier attempt
    staged.commit();
  }
  saved_step_ = step;
  losses_.announce();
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
    if (job_.progress.step > saved_step_.value_or(0) && crew_.is_sound()) write_checkpoint();
  } catch (const std::exception& error) {
    reporter_.say(Level::Warning, cat("The last steps could not be saved: ", cause_of(error)));
  }
}

bool Trainer::preview() {
  const int64_t step = job_.progress.step;
  const bool is_averaged = preview_.weights == "ema" && job_.learner->has_averages();
  SampleSheet sheet;
  try {
    sheet = crew_.draw(is_averaged, {preview_.trajectory_frames, kLongestFrameSide}, encode_image_);
  } catch (const std::exception& error) {  // a picture is not worth a run
    if (job_.model->is_split()) {
      // The other ranks are still drawing, so this must not pass for an edit that was refused.
      if (dynamic_cast<const InputError*>(&error) != nullptr) throw std::runtime_error(error.what());
      throw;
    }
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

void Trainer::edit_previews(const Json& subjects) {
  const Settings before = job_.settings;
  const std::vector<Notice> notices = crew_.replan_previews(subjects);
  if (!preview()) {
    crew_.replan_previews(preview_subjects(before));
    throw InputError(cat("The model could not draw that; ", run_.log_file().string(), " says why."));
  }
  steering_.insist("the config", kEventBytes, [&] {
    write_file_atomically(run_.config_file(), job_.settings.to_yaml());
    note_subjects(run_, subjects);
  });
  report_changes(changes_between(before, job_.settings));
  for (const Notice& notice : notices) reporter_.say(notice.level, notice.text);
}

void Trainer::validate() {
  const auto [losses, lost] = crew_.validate();
  report_lost_files(lost, job_.progress.step + 1);
  if (losses.empty()) return;
  reporter_.event("validation", {{"step", job_.progress.step}, {"metrics", losses}});
  reporter_.say(Level::Info, cat("Validation loss at step ", job_.progress.step, ": ",
                                 format_fixed(losses.at("loss"), 4)));
}

Verdict Trainer::end(RunState state, const std::string& reason) {
  const int64_t step = job_.progress.step;
  job_.world().conclude({});  // the work is safe, whatever has become of the other ranks
  if (!lost_samples_.empty()) {
    reporter_.say(Level::Warning,
                  "Skipped " + counted(std::ssize(lost_samples_), "file") + " that went bad during the run.");
  }
  if (state == RunState::Stopped) {
    reporter_.say(Level::Info, reason.empty() ? cat("Stopped at step ", step, ".") : reason);
  } else {
    reporter_.say(Level::Info, cat("Finished ", counted(step, "step"), "."));
  }
  reporter_.set_state(state, reason);
  steering_.confirm_stop();
  const std::string folder = shell_quoted(run_.path().string());
  const Model& model = *job_.model;
  const bool is_clip = model.description().frames > 1;
  reporter_.tell_terminal(
      state == RunState::Stopped ? "Go on with: calotype resume " + folder
      : model.reconstructs()
          ? cat("Reconstruct a picture with: calotype sample ", folder, " --image FILE --out picture.png")
          : cat(is_clip ? "Draw a clip" : "Draw pictures", " with: calotype sample ", folder,
                model.description().class_count > 0 ? " --label 0 --count 16" : " --prompt TEXT",
                model.first_frame() == FirstFrame::Required ? " --image FILE" : "",
                is_clip ? " --out clip.mp4" : " --out pictures.png"));
  return {};
}

}  // namespace calotype
