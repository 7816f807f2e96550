#pragma once

#include <QCheckBox>
#include <QLineEdit>

#include "ui/models/config_document.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// One setting in the form: its label, the input that its type calls for, its help and its problem.
class FieldRow : public QWidget {
  Q_OBJECT

 public:
  FieldRow(ConfigDocument* config, Field field);

  const Field& field() const { return field_; }
  QWidget* input() const { return input_; }
  /// Shows the document's last reading.
  void refresh();
  /// Whether it is shown without "Advanced": it is basic, given, wrong or in use.
  bool isProminent() const;

 signals:
  void focused();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QWidget* makeInput();
  QToolButton* makeBrowseButton();
  void browse(bool forFolder);
  void showValue(const std::optional<QString>& typed);

  ConfigDocument* config_;
  Field field_;
  QLineEdit* line_ = nullptr;  ///< one of these three is input_
  QComboBox* choices_ = nullptr;
  QCheckBox* switch_ = nullptr;
  QWidget* input_;
  QToolButton* reset_;
  QLabel* problem_;
  bool isTyping_ = false;
};

}  // namespace calotype::ui
