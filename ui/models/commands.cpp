#include "ui/models/commands.h"

#include <QCoreApplication>
#include <QProcess>

#include "core/base/paths.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

void runCalotype(QObject* context, const QStringList& arguments, std::function<void(const QString&)> done,
                 FailureHandler failed) {
  auto* process = new QProcess(QCoreApplication::instance());
  QObject::connect(
      process, &QProcess::finished, context,
      [process, failed, done = std::move(done)](int status, QProcess::ExitStatus ending) {
        if (ending == QProcess::NormalExit && status == 0) {
          done(QString::fromUtf8(process->readAllStandardOutput()));
          return;
        }
        const QString message = QString::fromUtf8(process->readAllStandardError()).trimmed();
        failed(message.isEmpty() ? QObject::tr("calotype ended without giving a reason.") : message);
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

void finishCommands() {
  for (QProcess* process : QCoreApplication::instance()->findChildren<QProcess*>())
    process->waitForFinished(-1);
}

}  // namespace calotype::ui
