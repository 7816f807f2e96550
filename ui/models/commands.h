#pragma once

#include <QStringList>

#include "ui/models/background.h"

namespace calotype::ui {

/// Runs `calotype` without a shell and without waiting. `done` gets its standard output, or `failed` its
/// standard error. The command carries on if `context` goes; only the answer is dropped.
void runCalotype(QObject* context, const QStringList& arguments, std::function<void(const QString&)> done,
                 FailureHandler failed);

/// For the end of the program: waits for the commands in progress, so that closing cuts no launch short.
void finishCommands();

}  // namespace calotype::ui
