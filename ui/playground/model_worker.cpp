#include "ui/playground/model_worker.h"

#include <utility>

#include "ui/models/commands.h"

namespace calotype::ui {
namespace {

constexpr qsizetype kMostPrintedBytes = 16'384;

}  // namespace

ModelWorker::~ModelWorker() {
  stop();
  for (QProcess* process : findChildren<QProcess*>()) process->waitForFinished();
}

void ModelWorker::start(const QStringList& arguments) {
  stop();
  printed_.clear();
  process_ = new QProcess(this);
  connect(process_, &QProcess::readyReadStandardOutput, this, &ModelWorker::readMessages);
  connect(process_, &QProcess::readyReadStandardError, this, &ModelWorker::readRemarks);
  connect(process_, &QProcess::finished, this, [this](int status, QProcess::ExitStatus ending) {
    end(failureOfWorker(status, ending, printed_));
  });
  connect(process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error == QProcess::FailedToStart) end(failureToStart(*process_));
  });
  startWorker(*process_, arguments);
}

void ModelWorker::stop() {
  QProcess* process = std::exchange(process_, nullptr);
  if (process == nullptr) return;
  process->disconnect(this);
  connect(process, &QProcess::finished, process, &QObject::deleteLater);
  process->state() == QProcess::NotRunning ? process->deleteLater() : process->kill();
}

void ModelWorker::send(const Json& request) {
  if (process_ != nullptr) process_->write(QByteArray::fromStdString(to_json_text(request) + '\n'));
}

void ModelWorker::readMessages() {
  // Whoever hears one may stop this worker.
  for (QProcess* process = process_; process == process_ && process->canReadLine();) {
    const Json message = Json::parse(process->readLine().toStdString(), nullptr, false);
    if (message.is_object()) emit heard(message);
  }
}

void ModelWorker::readRemarks() {
  printed_ = (printed_ + process_->readAllStandardError()).right(kMostPrintedBytes);
  emit remarked(QString::fromUtf8(printed_).trimmed().section('\n', -1));
}

void ModelWorker::end(const QString& why) {
  stop();
  emit ended(why);
}

}  // namespace calotype::ui
