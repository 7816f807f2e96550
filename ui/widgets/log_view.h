#pragma once

#include <QPlainTextEdit>

namespace calotype::ui {

/// The end of a run's log, with warnings and errors coloured. It follows new lines unless scrolled up.
class LogView : public QPlainTextEdit {
  Q_OBJECT

 public:
  LogView();

  void addLines(const QString& lines);
};

}  // namespace calotype::ui
