#include "ui/playground/playground_session.h"

#include <QCoreApplication>
#include <QUuid>

#include "core/base/paths.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"
#include "ui/models/reduced_picture.h"

namespace calotype::ui {
namespace {

constexpr int kMostDrawings = 200;
constexpr int kDrawingThumbnailSide = 192;

/// A cache that cannot be tidied is no reason to trouble anyone.
void tidyInBackground(std::function<void()> work) {
  runInBackground(QCoreApplication::instance(), std::move(work), [] {}, [](const QString&) {});
}

/// Those of studios that were killed.
void removeOldSittings(const fs::path& parent) {
  for (const fs::directory_entry& sitting : fs::directory_iterator(parent)) {
    if (fs::file_time_type::clock::now() - sitting.last_write_time() > std::chrono::days(30))
      fs::remove_all(sitting.path());
  }
}

QString detailsOfDraw(const Json& started) {
  QStringList parts = {PlaygroundSession::tr("Seed %1").arg(started.value("seed", int64_t{0})),
                       QString("%1×%2").arg(started.value("width", 0)).arg(started.value("height", 0))};
  if (const int frames = started.value("frames", 0); frames > 1)
    parts << PlaygroundSession::tr("%1 frames").arg(frames);
  return parts.join(" · ");
}

}  // namespace

PlaygroundSession::PlaygroundSession()
    : folder_(user_cache_folder() / "playground" / QUuid::createUuid().toString(QUuid::Id128).toStdString()) {
  connect(&worker_, &ModelWorker::heard, this, &PlaygroundSession::hear);
  connect(&worker_, &ModelWorker::remarked, this, [this](const QString& line) {
    if (isLoading_) setStatus(tr("Loading %1… %2").arg(loaded_.title, line));
  });
  connect(&worker_, &ModelWorker::ended, this, [this](const QString& why) {
    const QString message = isLoading_ ? tr("Could not load %1. %2").arg(loaded_.title, asSentence(why))
                                       : tr("%1 The next draw loads the model again.").arg(asSentence(why));
    unload();
    emit failed(message);
  });
}

PlaygroundSession::~PlaygroundSession() {
  worker_.stop();
  if (lastId_ > 0) tidyInBackground([folder = folder_] { fs::remove_all(folder); });
}

void PlaygroundSession::load(const ModelChoice& model, const DrawValues& values) {
  const QStringList arguments = serveArguments(model.model, values);
  if (arguments == worker_.arguments()) return;
  abandonDraw();
  loaded_ = model;
  isLoading_ = true;
  setStatus(tr("Loading %1…").arg(model.title));
  worker_.start(arguments);
  emit changed();
}

void PlaygroundSession::unload() {
  worker_.stop();
  abandonDraw();
  isLoading_ = false;
  setStatus({});
}

void PlaygroundSession::draw(Drawing drawing, const QString& watched) {
  if (isDrawing()) return;
  load(drawing.model, drawing.values);
  if (!hasWorker()) return;
  if (lastId_ == 0) tidyInBackground([parent = folder_.parent_path()] { removeOldSittings(parent); });
  drawn_ = drawing.id = ++lastId_;
  Json request = drawRequest(drawing.values);
  request.update({{"id", drawn_},
                  {"out", (folder_ / std::to_string(drawn_)).string()},
                  {"watch", watched.toStdString()}});
  worker_.send(request);
  drawings_.prepend(std::move(drawing));
  if (drawings_.rowCount() > kMostDrawings) discard(drawings_.at(kMostDrawings).id);
  setStatus(isLoading_ ? status_ : tr("Drawing…"));
}

void PlaygroundSession::cancel() {
  if (isLoading_) {
    unload();
  } else if (isDrawing()) {
    worker_.send({{"type", "cancel"}, {"id", drawn_}});
    setStatus(tr("Cancelling after this step…"));
  }
}

void PlaygroundSession::hear(const Json& message) {
  const std::string type = message.value("type", "");
  const int id = message.value("id", Json()).is_number() ? message["id"].get<int>() : 0;
  if (type == "ready") {
    isLoading_ = false;
    restingStatus_ = tr("%1 is loaded · %2 · %3")
                         .arg(loaded_.title, deviceText(message.value("device", "")),
                              toQt(message.value("precision", "")));
    emit described(loaded_, message);
    warnOf(message);
    setStatus(isDrawing() ? tr("Drawing…") : restingStatus_);
  } else if (type == "loading") {
    setStatus(tr("Loading the other weights…"));
  } else if (type == "started") {
    drawings_.change(id, [&](Drawing& drawing) { drawing.details = detailsOfDraw(message); });
    warnOf(message);
    setStatus(tr("Drawing…"));
  } else if (type == "step" || type == "late_step") {
    noteStep(id, message);
  } else if (type == "done") {
    finish(id, message);
  } else if ((type == "cancelled" || type == "error") && isDrawing() && id == drawn_) {
    abandonDraw();
    setStatus(restingStatus_);
    if (type == "error") emit failed(withoutFlags(toQt(message.value("error", ""))));
  }
}

void PlaygroundSession::noteStep(int id, const Json& message) {
  drawings_.change(id, [&](Drawing& drawing) {
    const int done = message.value("step", 0);
    if (!drawing.isFinished()) {
      drawing.stepsDone = done;
      drawing.stepCount = message.value("steps", 0);
    }
    if (!message.contains("rows")) return;
    DrawnStep& step = drawing.steps[done];
    step = {toQt(message.value("estimate", step.estimate.toStdString())),
            toQt(message.value("state", step.state.toStdString())), message["rows"],
            message["noise_level"].is_number() ? message["noise_level"].get<double>() : 0,
            toQt(message.value("expert", ""))};
  });
}

void PlaygroundSession::finish(int id, const Json& message) {
  drawings_.change(id, [&](Drawing& drawing) {
    for (const Json& file : message["files"]) drawing.files << toQt(file.get<std::string>());
    drawing.clip = toQt(message.value("clip", ""));
    drawing.frameRate = message.value("frame_rate", 0.0);
    drawing.seconds = message.value("seconds", 0.0);
    if (drawing.stepCount > 0)
      drawing.details += drawing.stepCount == 1 ? tr(" · 1 step") : tr(" · %1 steps").arg(drawing.stepCount);
    drawing.details += tr(" · %1 s").arg(drawing.seconds, 0, 'f', drawing.seconds < 10 ? 2 : 0);
    makeThumbnail(id, drawing.files[drawing.files.size() / 2]);
  });
  drawn_ = 0;
  setStatus(restingStatus_);
}

void PlaygroundSession::warnOf(const Json& message) {
  QStringList warnings;
  for (const Json& warning : message.value("warnings", Json::array()))
    warnings << withoutFlags(toQt(warning.get<std::string>()));
  if (!warnings.isEmpty()) emit warned(warnings.join(' '));
}

void PlaygroundSession::makeThumbnail(int id, const QString& file) {
  inBackground(
      this, [file] { return readReducedPicture(file, kDrawingThumbnailSide); },
      [this, id](const QImage& thumbnail) {
        drawings_.change(id, [&](Drawing& drawing) { drawing.thumbnail = thumbnail; });
      },
      [this](const QString& message) { emit failed(message); });
}

void PlaygroundSession::abandonDraw() {
  if (isDrawing()) discard(std::exchange(drawn_, 0));
}

void PlaygroundSession::discard(int id) {
  drawings_.remove(id);
  tidyInBackground([folder = folder_ / std::to_string(id)] { fs::remove_all(folder); });
}

void PlaygroundSession::setStatus(const QString& status) {
  status_ = status;
  emit changed();
}

}  // namespace calotype::ui
