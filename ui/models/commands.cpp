#include "ui/models/commands.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <QCoreApplication>
#include <QProcess>
#include <QTimer>
#include <QVariant>

#include <csignal>
#include <cstring>

#include "core/base/paths.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr auto kCancelled = "cancelled";
constexpr auto kDisposable = "disposable";
constexpr int kGraceMilliseconds = 2000;

/// A command leads a session of its own, which holds whatever it starts but for detached runs.
void signalCommand(const QProcess* process, int signal) {
  const auto leader = static_cast<pid_t>(process->processId());
  if (leader > 0 && ::kill(-leader, signal) != 0) ::kill(leader, signal);  // it has no session yet
}

bool isCancelled(const QProcess* process) {
  return process->property(kCancelled).toBool();
}

}  // namespace

QString failureIn(const QByteArray& printed) {
  const QByteArray label = "\nerror: ";
  const qsizetype start = ('\n' + printed).lastIndexOf(label);
  const QString message =
      QString::fromUtf8(start < 0 ? printed : printed.mid(start + label.size() - 1)).trimmed();
  return message.isEmpty() ? QObject::tr("calotype ended without giving a reason.") : message;
}

QString failureOfWorker(int status, QProcess::ExitStatus ending, const QByteArray& printed) {
  if (ending == QProcess::NormalExit) return failureIn(printed);
  return status == SIGKILL
             ? QObject::tr("The worker was killed, as happens when memory runs out.")
             : QObject::tr("The worker crashed (%1).").arg(QString::fromUtf8(::strsignal(status)));
}

QString failureToStart(const QProcess& process) {
  return QObject::tr("Cannot start %1 (%2). It must stand beside the studio.")
      .arg(process.program(), process.errorString());
}

void startWorker(QProcess& process, const QStringList& arguments) {
  process.setChildProcessModifier([] { ::prctl(PR_SET_PDEATHSIG, SIGKILL); });
  process.start(toQt(sibling_program("calotype")), arguments);
}

CommandHandle::CommandHandle(QProcess* process) : process_(process) {}

bool CommandHandle::isRunning() const {
  return process_ && process_->state() != QProcess::NotRunning && !isCancelled(process_);
}

void CommandHandle::cancel() {
  if (!isRunning()) return;
  process_->setProperty(kCancelled, true);
  signalCommand(process_, SIGTERM);
  QTimer::singleShot(kGraceMilliseconds, process_,
                     [process = process_.data()] { signalCommand(process, SIGKILL); });
}

CommandHandle CommandHandle::disposable() {
  if (process_) process_->setProperty(kDisposable, true);
  return *this;
}

CommandHandle runCalotype(QObject* context, const QStringList& arguments,
                          std::function<void(const QString&)> done, FailureHandler failed,
                          std::function<void(const QString&)> progress) {
  auto* process = new QProcess(QCoreApplication::instance());
  const auto printed = std::make_shared<QByteArray>();
  if (progress) {
    process->setReadChannel(QProcess::StandardError);
    QObject::connect(process, &QProcess::readyRead, context,
                     [process, printed, progress = std::move(progress)] {
                       while (!isCancelled(process) && process->canReadLine()) {
                         const QByteArray line = process->readLine();
                         *printed += line;
                         progress(QString::fromUtf8(line.chopped(1)));
                       }
                     });
  }
  QObject::connect(
      process, &QProcess::finished, context,
      [process, printed, failed, done = std::move(done)](int status, QProcess::ExitStatus ending) {
        if (isCancelled(process)) return;
        if (ending == QProcess::NormalExit && status == 0) {
          done(QString::fromUtf8(process->readAllStandardOutput()));
          return;
        }
        failed(failureIn(*printed + process->readAllStandardError()));
      });
  QObject::connect(process, &QProcess::errorOccurred, context,
                   [process, failed = std::move(failed)](QProcess::ProcessError error) {
                     if (error != QProcess::FailedToStart || isCancelled(process)) return;
                     failed(failureToStart(*process));
                   });
  QObject::connect(process, &QProcess::stateChanged, process, [process](QProcess::ProcessState state) {
    if (state == QProcess::NotRunning) process->deleteLater();
  });
  process->setStandardInputFile(QProcess::nullDevice());
  process->setChildProcessModifier([] { ::setsid(); });
  process->start(toQt(sibling_program("calotype")), arguments);
  return CommandHandle(process);
}

CommandHandle askCalotype(QObject* context, const QStringList& arguments,
                          std::function<void(const Json&)> done, const FailureHandler& failed,
                          std::function<void(const QString&)> progress) {
  const auto read = [done = std::move(done), failed](const QString& output) {
    try {
      done(parse_json(output.toStdString(), "the answer of calotype"));
    } catch (const std::exception& error) {
      failed(QString::fromUtf8(error.what()));
    }
  };
  return runCalotype(context, arguments + QStringList{"--json"}, read, failed, std::move(progress));
}

void finishCommands() {
  // An answer may start another command.
  for (bool hasWaited = true; std::exchange(hasWaited, false);) {
    for (QProcess* process : QCoreApplication::instance()->findChildren<QProcess*>()) {
      if (process->state() == QProcess::NotRunning) continue;
      if (isCancelled(process) || process->property(kDisposable).toBool()) {
        process->setProperty(kCancelled, true);
        signalCommand(process, SIGKILL);
      }
      hasWaited = process->waitForFinished(-1) || hasWaited;
    }
  }
}

}  // namespace calotype::ui
