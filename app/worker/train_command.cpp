#include "app/worker/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/families/registry.h"
#include "core/launch/local.h"
#include "core/media/image_writer.h"
#include "core/run/stop_signals.h"
#include "core/train/trainer.h"

namespace calotype {

namespace {

int stop_before_start(Reporter& reporter, Steering& steering, const std::string& reason) {
  reporter.set_state(RunState::Stopped, reason);
  reporter.tell_terminal(
      cat(reason, " Go on with: calotype resume ", shell_quoted(reporter.run().path().string())));
  steering.confirm_stop();
  return kExitDone;
}

}  // namespace

int train_command(const WorkerRequest& request) {
  catch_stop_signals();
  TrainingHandover handover(request);
  std::optional<Reporter> reporter;
  std::optional<Steering> steering;
  std::optional<Job> job;
  std::optional<Trainer> trainer;
  try {
    reporter.emplace(handover.run());
    steering.emplace(*reporter);
    job.emplace(load_config(request.get("config"), request.all("set"), all_families().catalog),
                all_families(), handover.run(), DatasetReading{steering->watcher()});
    reporter->set_activity("");
    job->load();
    trainer.emplace(*job, *reporter, encode_image);
    trainer->begin();
  } catch (const Interrupted& interrupted) {
    return stop_before_start(*reporter, *steering, interrupted.what());
  } catch (const Abandoned& abandoned) {
    return stop_before_start(*reporter, *steering, abandoned.what());
  } catch (...) {
    if (reporter && !reporter->has_begun()) reporter->withdraw();
    if (!reporter || !reporter->has_begun()) handover.discard_if_new();
    throw;
  }
  const std::string folder = shell_quoted(handover.run().path().string());
  reporter->tell_terminal("Run folder: " + folder);
  handover.confirm_start();

  const RunState state = trainer->run();
  if (state == RunState::Stopped) reporter->tell_terminal("Go on with: calotype resume " + folder);
  if (state == RunState::Finished) {
    reporter->tell_terminal(
        cat("Draw pictures with: calotype sample ", folder, " --label 0 --count 16 --out pictures.png"));
  }
  return state == RunState::Failed ? kExitFailure : kExitDone;
}

}  // namespace calotype
