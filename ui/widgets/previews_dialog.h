#pragma once

#include <QDialog>
#include <QPlainTextEdit>

#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// Changes the prompts or classes of a running run's previews. It stays open until the trainer has taken
/// them, and deletes itself when closed.
class PreviewsDialog : public QDialog {
  Q_OBJECT

 public:
  PreviewsDialog(fs::path run, QWidget* parent);

 private:
  struct Subjects {
    bool areClasses = false;
    QStringList lines;
    QStringList references;
  };

  /// Reads the disk.
  static Subjects subjectsOf(const fs::path& run);

  void present(const Subjects& subjects);
  void apply();

  fs::path run_;
  bool areClasses_ = false;
  QLabel* advice_;
  QPlainTextEdit* lines_;
  QLabel* referencesAdvice_;
  QPlainTextEdit* references_;
  Banner* refusal_;
  QLabel* waiting_;
  QPushButton* apply_;
};

}  // namespace calotype::ui
