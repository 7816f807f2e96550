#include "ui/playground/model_worker.h"

#include <sys/prctl.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "core/base/paths.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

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
  process_->setChildProcessModifier([] { ::prctl(PR_SET_PDEATHSIG, SIGKILL); });
  connect(process_, &QProcess::readyReadStandardOutput, this, &ModelWorker::readMessages);
  connect(process_, &QProcess::readyReadStandardError, this, &ModelWorker::readRemarks);
  connect(process_, &QProcess::finished, this, [this](int status, QProcess::ExitStatus ending) {
    end(ending == QProcess::NormalExit ? failureIn(printed_)
        : status == SIGKILL ? tr("The worker was killed, as happens when memory runs out.")
                            : tr("The worker crashed (%1).").arg(QString::fromUtf8(::strsignal(status))));
  });
  connect(process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error == QProcess::FailedToStart)
      end(tr("Cannot start %1 (%2).").arg(process_->program(), process_->errorString()));
  });
  process_->start(toQt(sibling_program("calotype")), arguments);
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
