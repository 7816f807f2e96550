#pragma once

#include <QPointer>
#include <QProcess>
#include <QStringList>

#include "core/base/json.h"
#include "ui/models/background.h"

namespace calotype::ui {

/// A command that was started, or none. It may be copied, dropped, or kept after the command has ended.
class CommandHandle {
 public:
  CommandHandle() = default;
  explicit CommandHandle(QProcess* process);

  bool isRunning() const;
  /// Ends the command and its worker. None of its handlers is called from here on.
  void cancel();
  /// For work whose loss costs nothing: closing the window ends it instead of waiting for it.
  CommandHandle disposable();

 private:
  QPointer<QProcess> process_;
};

/// Runs `calotype` without a shell and without waiting. `done` gets its standard output, or `failed` its
/// standard error, whose lines `progress` gets as they come. The command carries on if `context` goes; only
/// the answer is dropped.
CommandHandle runCalotype(QObject* context, const QStringList& arguments,
                          std::function<void(const QString&)> done, FailureHandler failed,
                          std::function<void(const QString& line)> progress = {});
/// The same with --json. An answer that `done` cannot read is a failure.
CommandHandle askCalotype(QObject* context, const QStringList& arguments,
                          std::function<void(const Json&)> done, const FailureHandler& failed,
                          std::function<void(const QString& line)> progress = {});

/// The error that a command ended with, without its label or what was printed on the way.
QString failureIn(const QByteArray& printed);

/// Why a worker, which should have gone on, has ended.
QString failureOfWorker(int status, QProcess::ExitStatus ending, const QByteArray& printed);
QString failureToStart(const QProcess& process);
/// Starts a `calotype` that the caller talks to. It ends with the studio, however that ends.
void startWorker(QProcess& process, const QStringList& arguments);

/// For the end of the program: ends the disposable commands and waits for the rest, so that closing cuts no
/// launch short.
void finishCommands();

}  // namespace calotype::ui
