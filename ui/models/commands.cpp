#include "ui/models/commands.h"

#include <QCoreApplication>
#include <QProcess>

#include "core/base/paths.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

/// The error that a command ended with, without its label or what was printed on the way.
QString failureIn(const QByteArray& printed) {
  const QByteArray label = "\nerror: ";
  const qsizetype start = ('\n' + printed).lastIndexOf(label);
  const QString message =
      QString::fromUtf8(start < 0 ? printed : printed.mid(start + label.size() - 1)).trimmed();
  return message.isEmpty() ? QObject::tr("calotype ended without giving a reason.") : message;
}

}  // namespace

void runCalotype(QObject* context, const QStringList& arguments, std::function<void(const QString&)> done,
                 FailureHandler failed, std::function<void(const QString&)> progress) {
  auto* process = new QProcess(QCoreApplication::instance());
  const auto printed = std::make_shared<QByteArray>();
  if (progress) {
    process->setReadChannel(QProcess::StandardError);
    QObject::connect(process, &QProcess::readyRead, context,
                     [process, printed, progress = std::move(progress)] {
                       while (process->canReadLine()) {
                         const QByteArray line = process->readLine();
                         *printed += line;
                         progress(QString::fromUtf8(line.chopped(1)));
                       }
                     });
  }
  QObject::connect(
      process, &QProcess::finished, context,
      [process, printed, failed, done = std::move(done)](int status, QProcess::ExitStatus ending) {
        if (ending == QProcess::NormalExit && status == 0) {
          done(QString::fromUtf8(process->readAllStandardOutput()));
          return;
        }
        failed(failureIn(*printed + process->readAllStandardError()));
      });
  QObject::connect(process, &QProcess::errorOccurred, context,
                   [process, failed = std::move(failed)](QProcess::ProcessError error) {
                     if (error != QProcess::FailedToStart) return;
                     failed(QObject::tr("Cannot start %1 (%2). It must stand beside the studio.")
                                .arg(process->program(), process->errorString()));
                   });
  QObject::connect(process, &QProcess::stateChanged, process, [process](QProcess::ProcessState state) {
    if (state == QProcess::NotRunning) process->deleteLater();
  });
  process->setStandardInputFile(QProcess::nullDevice());
  process->start(toQt(sibling_program("calotype")), arguments);
}

void askCalotype(QObject* context, const QStringList& arguments, std::function<void(const Json&)> done,
                 const FailureHandler& failed, std::function<void(const QString&)> progress) {
  const auto read = [done = std::move(done), failed](const QString& output) {
    try {
      done(parse_json(output.toStdString(), "the answer of calotype"));
    } catch (const std::exception& error) {
      failed(QString::fromUtf8(error.what()));
    }
  };
  runCalotype(context, arguments + QStringList{"--json"}, read, failed, std::move(progress));
}

void finishCommands() {
  for (QProcess* process : QCoreApplication::instance()->findChildren<QProcess*>())
    process->waitForFinished(-1);
}

}  // namespace calotype::ui
