#pragma once

#include <QCheckBox>
#include <QListWidget>
#include <QPlainTextEdit>

#include "core/compare/grid.h"
#include "ui/compare/compare_request.h"
#include "ui/widgets/model_picker.h"

namespace calotype::ui {

/// The columns, the rows and the axes of a comparison.
class CompareForm : public QWidget {
  Q_OBJECT

 public:
  explicit CompareForm(RunListModel* runs);

  CompareRequest request() const;
  void setRequest(const CompareRequest& request);
  /// Shows the rows that the command chose, for editing, unless the user has typed their own.
  void offerRows(const std::vector<GridRow>& rows);

 signals:
  /// Something was settled, which need not be a change.
  void edited();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QWidget* makeColumnsPart();
  QWidget* makeRowsPart();
  QWidget* makeAxesPart();
  QWidget* makeCellsPart();
  void listModels(int current);
  void moveModel(int way);
  void removeModel();

  ModelChoices models_;
  bool hasOwnSubjects_ = false;
  QListWidget* list_;
  ModelPicker* picker_;
  QCheckBox* base_;
  QList<QWidget*> listTools_;
  QTabBar* kind_;
  QPlainTextEdit* subjects_;
  QLineEdit* seeds_;
  QComboBox* weights_;
  QLineEdit* strengths_;
  QLineEdit* guidances_;
  QLineEdit* steps_;
  QLineEdit* negative_;
  QLineEdit* image_;
  QSpinBox* width_;
  QSpinBox* height_;
  QSpinBox* trajectory_;
};

}  // namespace calotype::ui
