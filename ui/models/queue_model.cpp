#include "ui/models/queue_model.h"

#include <algorithm>

#include "core/base/text.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr int kOwnQueueMilliseconds = 1000;
constexpr int kHostQueueMilliseconds = 10'000;  // each look is a login

QString gpusOfJob(const Json& job) {
  QStringList given;
  for (const Json& index : job.at("gpus")) given << QString::number(index.get<int>());
  const int wanted = job.value("gpus_wanted", 0);
  if (!given.isEmpty()) return given.join(", ");
  return wanted > 0 && job.at("state") == "queued" ? QueueModel::tr("needs %1").arg(wanted) : "–";
}

QString summaryOfGpus(const Json& gpus) {
  if (gpus.empty()) return QueueModel::tr("No GPUs, so jobs run one at a time");
  const auto given = std::ranges::count_if(gpus, [](const Json& gpu) { return !gpu.at("run").is_null(); });
  const auto taken = std::ranges::count_if(
      gpus, [](const Json& gpu) { return gpu.at("run").is_null() && gpu.at("busy") == true; });
  QStringList parts = {toQt(counted(std::ssize(gpus), "GPU")), QueueModel::tr("%1 given out").arg(given)};
  if (taken > 0) parts << QueueModel::tr("%1 busy with other work").arg(taken);
  parts << QueueModel::tr("%1 free").arg(std::ssize(gpus) - given - taken);
  return parts.join(" · ");
}

}  // namespace

QueueListing QueueListing::from(const Json& queue) {
  QueueListing listing{.summary = summaryOfGpus(queue.at("gpus"))};
  for (const Json& job : queue.at("jobs")) {
    listing.jobs << QueuedJob{status_from_json(job),
                              job.at("position").is_null() ? 0 : job.at("position").get<int>(),
                              gpusOfJob(job)};
  }
  return listing;
}

QueueModel::QueueModel(QObject* parent) : QObject(parent) {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &QueueModel::ask);
}

void QueueModel::watch(const QString& host) {
  if (std::exchange(host_, host) != host) listing_.reset();
  emit changed();
  ask();
}

void QueueModel::rest() {
  timer_.stop();
  ++question_;
}

QStringList QueueModel::onHost(QStringList command) const {
  if (!host_.isEmpty()) command << "--host" << host_;
  return command;
}

void QueueModel::ask() {
  rest();
  askCalotype(
      this, onHost({"queue"}),
      [this, question = question_](const Json& queue) {
        if (question != question_) return;
        listing_ = QueueListing::from(queue);
        timer_.start(host_.isEmpty() ? kOwnQueueMilliseconds : kHostQueueMilliseconds);
        emit changed();
      },
      [this, question = question_](const QString& message) {
        if (question != question_) return;
        listing_.reset();
        emit lost(message);
      });
}

void QueueModel::remove(const fs::path& run) {
  runCalotype(
      this, onHost({"queue", "remove", toQt(run)}),
      [this](const QString&) {
        if (timer_.isActive()) ask();
      },
      [this](const QString& message) { emit commandFailed(message); });
}

void QueueModel::locate(const fs::path& run) {
  if (host_.isEmpty()) {
    emit located(run);
    return;
  }
  runCalotype(
      this, onHost({"sync", toQt(run)}),
      [this](const QString& output) { emit located(toPath(output.chopped(1))); },
      [this](const QString& message) { emit commandFailed(message); });
}

}  // namespace calotype::ui
