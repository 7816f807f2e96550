#pragma once

#include <QIcon>

namespace calotype::ui {

/// resources/icons/NAME.svg in a colour of the theme. It is drawn anew for each size, screen and theme.
QIcon themeIcon(const QString& name, const QString& color = "muted");
QIcon applicationIcon();

}  // namespace calotype::ui
