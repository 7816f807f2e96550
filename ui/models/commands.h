#pragma once

#include <QStringList>

#include "core/base/json.h"
#include "ui/models/background.h"

namespace calotype::ui {

/// Runs `calotype` without a shell and without waiting. `done` gets its standard output, or `failed` its
/// standard error, whose lines `progress` gets as they come. The command carries on if `context` goes; only
/// the answer is dropped.
void runCalotype(QObject* context, const QStringList& arguments, std::function<void(const QString&)> done,
                 FailureHandler failed, std::function<void(const QString& line)> progress = {});
/// The same with --json. An answer that `done` cannot read is a failure.
void askCalotype(QObject* context, const QStringList& arguments, std::function<void(const Json&)> done,
                 const FailureHandler& failed, std::function<void(const QString& line)> progress = {});

/// For the end of the program: waits for the commands in progress, so that closing cuts no launch short.
void finishCommands();

}  // namespace calotype::ui
