#pragma once

#include <QPlainTextEdit>
#include <QTimer>

namespace calotype::ui {

/// The end of a run's log, with warnings and errors coloured. It follows new lines unless scrolled up.
class LogView : public QPlainTextEdit {
  Q_OBJECT

 public:
  LogView();

  /// A great many are added a few at a time, between other events.
  void addLines(const QString& lines);
  void restart();

 private:
  void addWaitingLines();

  QStringList waiting_;
  QTimer timer_;
};

}  // namespace calotype::ui
