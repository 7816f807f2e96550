#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/sample_request.h"
#include "app/worker/serve_protocol.h"
#include "app/worker/step_pictures.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/media/clip_writer.h"
#include "core/media/image_writer.h"
#include "core/train/previews.h"
#include "core/train/resident_encoders.h"
#include "core/train/text_states.h"

namespace calotype {
namespace {

struct DrawCancelled {};

/// Calls `work`, and returns the warnings that it printed for a terminal.
std::vector<std::string> warnings_of(const std::function<void()>& work) {
  std::ostringstream printed;
  {
    const World::Spell restore([terminal = std::cerr.rdbuf(printed.rdbuf())] { std::cerr.rdbuf(terminal); });
    work();
  }
  const std::string label = "warning: ";
  std::vector<std::string> warnings;
  for (const std::string& line : split(printed.str(), '\n')) {
    if (line.starts_with(label)) warnings.push_back(line.substr(label.size()));
  }
  return warnings;
}

/// As `calotype sample` writes a folder, and a clip also as an MP4.
Json write_result(const Clip& clip, double frame_rate, const fs::path& folder) {
  Json result = {{"files", Json::array()}};
  for (int64_t frame = 0; frame < std::ssize(clip); ++frame) {
    const fs::path file = folder / (picture_stem(frame) + ".png");
    write_file(file, encode_image(clip[frame], file));
    result["files"].push_back(file.string());
  }
  if (clip.size() == 1) return result;
  const fs::path file = folder / "clip.mp4";
  write_file(file, encode_clip(clip, frame_rate, file));
  result.update({{"clip", file.string()}, {"frame_rate", frame_rate}});
  return result;
}

class ModelServer {
 public:
  explicit ModelServer(WorkerRequest flags)
      : flags_(std::move(flags)), keeps_encoders_(!flags_.has("unload-encoders")) {
    load(flags_);
    flags_.add("model", requested_->source.path);  // a run may save another checkpoint
    Json ready = describe_served_model(*requested_, flags_);
    has_average_ = ready["has_average"];
    is_averaged_ = wants_average(flags_);
    ready["warnings"] = requested_->source.warnings;
    send_message("ready", std::move(ready));
  }

  void run() {
    while (const std::optional<Json> request = queue_.next()) {
      id_ = request->value("id", Json());
      try {
        draw_with_room(flags_of_draw(flags_, *request));
      } catch (const DrawCancelled&) {
        tell("cancelled");
      } catch (const InputError& error) {
        tell("error", {{"error", error.what()}, {"bad_input", true}});
      } catch (const std::exception& error) {
        tell("error", {{"error", cause_of(error)}, {"bad_input", false}});
      }
    }
  }

 private:
  void tell(const std::string& type, Json fields = Json::object()) const {
    fields["id"] = id_;
    send_message(type, std::move(fields));
  }

  bool wants_average(const WorkerRequest& request) const {
    return request.has("weights") ? request.get("weights") == "ema" : has_average_;
  }

  void load(const WorkerRequest& request) {
    encoders_.reset();
    requested_.reset();
    requested_.emplace(request);
    if (keeps_encoders_) {
      encoders_.emplace();
      requested_->model->autoencoder().keep_loaded();
    }
    if (TextStates* states = requested_->model->text_states()) states->keep_recent();
  }

  void choose_weights(const WorkerRequest& request) {
    if (requested_ && wants_average(request) == is_averaged_) return;
    open_requested_model(request);  // what is loaded stays, if these cannot be had
    tell("loading");
    load(WorkerRequest(flags_).add_all("weights", request.all("weights")));
    is_averaged_ = wants_average(request);
  }

  /// The encoders give way, for good, if the device runs out of memory.
  void draw_with_room(const WorkerRequest& request) {
    try {
      draw(request);
      return;
    } catch (const c10::OutOfMemoryError&) {
      if (!encoders_ || encoders_->empty()) throw;
    }
    keeps_encoders_ = false;
    encoders_.reset();
    draw(request);
  }

  void draw(const WorkerRequest& request) {
    choose_weights(request);
    const Stopwatch stopwatch;
    requested_->retune(request);
    const Model& model = *requested_->model;
    SampleRequest sample;
    const std::vector<std::string> warnings =
        warnings_of([&] { sample = pictures_asked_for(request, *requested_); });
    if (sample.count() != 1) throw InputError("A draw makes one picture. Give one image.");
    const fs::path folder = resolve_path(request.get("out"));
    prepare_folder(folder, "out");
    tell("started", {{"seed", sample.seed},
                     {"width", sample.size.width},
                     {"height", sample.size.height},
                     {"frames", sample.frames},
                     {"options", sample.options},
                     {"warnings", warnings}});

    StepPictures pictures(model, sample, folder / "steps", request.find("watch").value_or("estimate"),
                          seconds_per_value_);
    const Tensor latents = model.draw(sample, [&](const SamplerStep& step) {
      if (queue_.is_cancelled()) throw DrawCancelled();
      tell("step", pictures.observe(step));
    });
    Clip clip = std::move(model.decode_clips(latents)[0]);
    for (Image& frame : clip) frame = model.fitted(std::move(frame), sample);
    Json result = write_result(clip, model.description().frame_rate, folder);
    result["seconds"] = stopwatch.seconds();
    tell("done", std::move(result));
    complete_trajectory(pictures);
  }

  /// The picture is out, so nothing here fails the draw.
  void complete_trajectory(StepPictures& pictures) {
    try {
      while (!queue_.has_waiting() && !queue_.is_cancelled()) {
        Json step = pictures.catch_up();
        if (step.is_null()) break;
        tell("late_step", std::move(step));
      }
    } catch (const std::exception& error) {
      std::cerr << "warning: the trajectory stays incomplete: " << cause_of(error) << "\n";
    }
    tell("traced");
  }

  WorkerRequest flags_;
  bool keeps_encoders_;
  bool has_average_ = false;
  bool is_averaged_ = false;
  double seconds_per_value_ = 0;
  std::optional<RequestedModel> requested_;  ///< empty after other weights failed to load
  std::optional<ResidentEncoders> encoders_;
  DrawQueue queue_;
  Json id_;
};

}  // namespace

int serve_command(const WorkerRequest& request) {
  std::optional<ModelServer> server;
  try {
    server.emplace(request);
  } catch (const std::exception& error) {
    const bool is_bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
    std::cerr << "error: " << cause_of(error) << "\n";
    send_message("error", {{"id", nullptr}, {"error", cause_of(error)}, {"bad_input", is_bad_input}});
    return is_bad_input ? kExitBadInput : kExitFailure;
  }
  server->run();
  return kExitDone;
}

}  // namespace calotype
