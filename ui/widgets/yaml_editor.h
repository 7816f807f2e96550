#pragma once

#include <QMap>
#include <QPlainTextEdit>

#include "ui/models/config_document.h"

namespace calotype::ui {

/// A document's text, highlighted, with line numbers and its problems marked. The form's edits arrive as
/// edits of the text, so that undo covers them too.
class YamlEditor : public QPlainTextEdit {
  Q_OBJECT

 public:
  explicit YamlEditor(ConfigDocument* config);

  /// Moves the cursor to the end of a line, counted from 1. Does nothing for 0.
  void goToLine(int line);
  /// Line -> what is wrong there.
  const QMap<int, QString>& marks() const { return marks_; }

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QString exactText() const;
  void followDocument();
  void markProblems();
  void decorate();
  void placeGutter();
  void paintGutter();

  ConfigDocument* config_;
  QWidget* gutter_;
  QMap<int, QString> marks_;
};

}  // namespace calotype::ui
