#pragma once

#include <QDialog>
#include <QPlainTextEdit>

namespace calotype::ui {

/// Asks for the settings to change as a run resumes. It deletes itself when closed.
class ChangesDialog : public QDialog {
  Q_OBJECT

 public:
  ChangesDialog(const QString& example, QWidget* parent);

  /// `--set key=value` for each line.
  QStringList arguments() const;

 private:
  QPlainTextEdit* lines_;
};

}  // namespace calotype::ui
