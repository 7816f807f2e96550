#pragma once

#include <QVariantMap>

// $XDG_CONFIG_HOME/calotype/studio.conf, by "group/key".
namespace calotype::ui {

/// Reads the disk, so it is only for before a window is shown. What is damaged is left out.
QVariantMap readStudioConf();
/// Changes those keys in the background. A failure costs only what would have been remembered.
void writeStudioConf(const QVariantMap& changes);

}  // namespace calotype::ui
