#include <unistd.h>

#include <iostream>
#include <mutex>

#include "app/worker/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/families/registry.h"
#include "core/launch/handover.h"
#include "core/media/image_writer.h"
#include "core/run/stop_signals.h"
#include "core/train/trainer.h"

namespace calotype {
namespace {

/// One training process from start to end. Only rank 0 has a run folder.
class Rank {
 public:
  explicit Rank(const WorkerRequest& request) : request_(request) {}

  [[noreturn]] void run() {
    try {
      if (request_.has("run")) {
        handover_.emplace(request_);
        reporter_.emplace(handover_->run());
        steering_.emplace(*reporter_);
      }
      Settings settings = load_config(request_.get("config"), request_.all("set"), all_families().catalog);
      join(settings);
      if (handover_) lead(std::move(settings));
      follow(std::move(settings));
    } catch (const Interrupted& interrupted) {
      stop_before_start(interrupted.what());
    } catch (const Abandoned& abandoned) {
      stop_before_start(abandoned.what());
    } catch (const std::exception& error) {
      leave(world_->conclude(verdict_of(error, *world_)));
    }
  }

 private:
  void join(const Settings& settings) {
    const RankPlace place = RankPlace::from_environment();
    if (reporter_ && place.size > 1) reporter_->set_activity("Waiting for the other ranks");
    world_ = std::make_shared<World>(place, settings.get("parallel.timeout"),
                                     [this](const Verdict& verdict) { leave(verdict); });
  }

  [[noreturn]] void lead(Settings settings) {
    const World::Spell busy = world_->busy();
    job_.emplace(std::move(settings), all_families(), handover_->run(), DatasetReading{steering_->watcher()},
                 world_);
    reporter_->set_activity("");
    job_->load();
    if (job_->settings.get("log.tensorboard") == true) reporter_->write_tensorboard();
    Trainer trainer(*job_, *reporter_, encode_image);
    trainer.begin();
    reporter_->tell_terminal("Run folder: " + folder());
    handover_->confirm_start();
    leave(trainer.run());
  }

  [[noreturn]] void follow(Settings settings) {
    {
      const World::Spell busy = world_->busy();
      job_.emplace(std::move(settings), all_families(), std::nullopt, DatasetReading{}, world_);
      job_->load();
    }
    Crew(*job_).follow();
  }

  [[noreturn]] void stop_before_start(const std::string& reason) {
    world_->conclude({});
    reporter_->set_state(RunState::Stopped, reason);
    reporter_->tell_terminal(cat(reason, " Go on with: calotype resume ", folder()));
    steering_->confirm_stop();
    leave({});
  }

  /// May be called from the lifelines' thread, while this one is stuck. Nothing is destroyed, since a group
  /// with a collective under way would wait for it.
  [[noreturn]] void leave(Verdict verdict) {
    leaving_.lock();
    const bool has_begun = reporter_ && reporter_->has_begun();
    if (verdict.exit_status != kExitDone) {
      if (has_begun) verdict.exit_status = kExitFailure;
      if (reporter_ && !has_begun) reporter_->withdraw();
      if (handover_ && !has_begun) handover_->discard_if_new();
      announce(verdict, has_begun);
    }
    std::cout.flush();
    std::_Exit(verdict.exit_status);
  }

  void announce(const Verdict& failure, bool has_begun) {
    if (request_.has("fault")) {
      const std::string line = to_json_text(failure) + "\n";
      if (::write(std::stoi(request_.get("fault")), line.data(), line.size()) > 0) return;
    }
    if (has_begun) {
      reporter_->say(Level::Error, failure.cause);
      reporter_->set_state(RunState::Failed, failure.cause);
    } else if (handover_ || world_->place().local_rank == 0) {
      std::cerr << "error: " << failure.cause << "\n";
    }
  }

  std::string folder() const { return shell_quoted(handover_->run().path().string()); }

  const WorkerRequest& request_;
  std::optional<TrainingHandover> handover_;
  std::optional<Reporter> reporter_;
  std::optional<Steering> steering_;
  std::shared_ptr<World> world_ = std::make_shared<World>();
  std::optional<Job> job_;
  std::mutex leaving_;
};

}  // namespace

int train_command(const WorkerRequest& request) {
  catch_stop_signals();
  Rank(request).run();
}

}  // namespace calotype
