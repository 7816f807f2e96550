#pragma once

#include <QPointer>

#include <vector>

#include "core/run/run_folder.h"
#include "ui/widgets/banner.h"

namespace calotype::ui {

/// Asks for a file, exports plots into it, and says how that went.
class PlotExporter : public Banner {
  Q_OBJECT

 public:
  struct Subject {
    QPointer<QWidget> figure;     ///< its visible plots make the picture, laid out as they are
    std::vector<RunFolder> runs;  ///< make the table
    bool isHeatMap = false;
  };

  PlotExporter();

  /// `name` is the file's, without its extension.
  void ask(const QString& name, const Subject& subject);

 private:
  void save(const QString& file, const Subject& subject);
};

}  // namespace calotype::ui
