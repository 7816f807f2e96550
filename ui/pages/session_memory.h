#pragma once

#include <QSet>
#include <QStackedWidget>
#include <QTimer>

#include <functional>

#include "ui/models/qt_text.h"

namespace calotype::ui {

/// Keeps the window's geometry, what it shows and every WorkbenchPage's state in studio.conf. Pages are known
/// by their object names.
class SessionMemory : public QObject {
  Q_OBJECT

 public:
  struct Opened {
    fs::path run;
    fs::path config;
  };

  /// Restores the geometry and the states, and saves them from then on. For before the window is shown.
  SessionMemory(QWidget* window, QStackedWidget* pages, std::function<Opened()> opened);

  /// As the last session left them. The page may be null, and the files may have gone.
  QWidget* lastPage() const { return lastPage_; }
  const Opened& lastOpened() const { return lastOpened_; }
  void save();

 private:
  QWidget* window_;
  QStackedWidget* pages_;
  std::function<Opened()> opened_;
  QWidget* lastPage_ = nullptr;
  Opened lastOpened_;
  QSet<QWidget*> visited_;  ///< the others may not have taken up their state yet
  QVariantMap saved_;
  QTimer timer_;
};

}  // namespace calotype::ui
