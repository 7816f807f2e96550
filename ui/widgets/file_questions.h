#pragma once

#include <QFileDialog>

#include <functional>

namespace calotype::ui {

struct FileQuestion {
  enum class Kind { File, Folder, NewFile };

  Kind kind = Kind::File;
  QString title;
  QString start;  ///< a folder, or a file in one
  QString name;   ///< the one that is suggested
  QStringList filters;
  QString suffix;  ///< for a name that is typed without one
  bool confirmsOverwrite = true;
};

/// Opens a dialog over the window of `asker`, without waiting. `chosen` is not called once `asker` is gone.
QFileDialog* askForPath(QWidget* asker, const FileQuestion& question,
                        const std::function<void(const QString& path)>& chosen);

}  // namespace calotype::ui
