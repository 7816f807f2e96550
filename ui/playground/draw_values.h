#pragma once

#include <QMap>
#include <QStringList>

#include "core/base/json.h"

namespace calotype::ui {

/// What was typed for a picture, by the flag of `calotype sample` without its dashes. What is absent is the
/// model's own. Sampler options are "set.NAME", a second picture is "image-2", and "device" is "cpu" or a
/// GPU's number.
using DrawValues = QMap<QString, QString>;

/// For the worker that can draw them: the model, and those of the values that are fixed once it has loaded.
QStringList serveArguments(const QString& model, const DrawValues& values);
/// The others, as the keys of a draw.
Json drawRequest(const DrawValues& values);
/// The `calotype sample` that draws the same, for a shell.
QString sampleCommand(const QString& model, const DrawValues& values, const QString& out);
/// A worker's message, for someone who has fields instead of flags.
QString withoutFlags(QString message);

}  // namespace calotype::ui
