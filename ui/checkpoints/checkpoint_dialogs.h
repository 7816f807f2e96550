#pragma once

#include <QDialog>

#include "ui/checkpoints/checkpoint_model.h"
#include "ui/widgets/elements.h"

// What is asked before work on checkpoints starts. Each dialog deletes itself when closed.
namespace calotype::ui {

class CheckpointDialog : public QDialog {
  Q_OBJECT

 public:
  /// Once only.
  void open() override;

 protected:
  CheckpointDialog(const QString& title, const QString& explanation, const QString& deed, QWidget* parent);

  /// Adds a row that chooses averaged or live weights. Its data is the value of --weights, if any.
  QComboBox* addWeightsBox(bool isOffered);
  /// Adds a row with a button that calls `browse`.
  void addPathRow(const QString& label, QLineEdit* path, const std::function<void()>& browse);
  QFormLayout* form() const { return form_; }
  QPushButton* confirmButton() const { return confirm_; }

 private:
  QFormLayout* form_;
  QPushButton* cancel_;
  QPushButton* confirm_;
};

class EvaluateDialog : public CheckpointDialog {
  Q_OBJECT

 public:
  /// `last` is what flags() gave the time before, so that the new scores compare with those.
  EvaluateDialog(const CheckpointRows& rows, const QStringList& last, QWidget* parent);

  /// Of `calotype eval`, each as --name=value.
  QStringList flags() const;

 private:
  QSpinBox* count_;
  QSpinBox* steps_;
  QComboBox* weights_;
  QLineEdit* data_;
  QLineEdit* features_;
  QSpinBox* side_;
  QComboBox* device_;
};

class ExportDialog : public CheckpointDialog {
  Q_OBJECT

 public:
  ExportDialog(const CheckpointRow& row, fs::path folder, QWidget* parent);

  fs::path destination() const;
  /// Of `calotype export`.
  QStringList flags() const;

 private:
  bool writesOneFile() const;
  void followFormat();

  fs::path folder_;
  QComboBox* format_;
  QLabel* help_;
  QComboBox* weights_;
  QLineEdit* out_;
  bool isLora_;
};

class ResumeDialog : public CheckpointDialog {
  Q_OBJECT

 public:
  ResumeDialog(const CheckpointRow& row, QWidget* parent);

  /// Whether the run itself can go on from there. Otherwise a branch of it does.
  static bool resumesInPlace(const CheckpointRow& row);
  /// Of `calotype resume`.
  QStringList flags() const;

 private:
  QSpinBox* until_;
  QLineEdit* rate_;
  int64_t totalSteps_;
};

}  // namespace calotype::ui
