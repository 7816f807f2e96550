#pragma once

#include <QCheckBox>
#include <QPlainTextEdit>

#include "ui/playground/draw_values.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// The fields that a model has a use for. An empty one shows the model's default in grey.
class DrawForm : public QWidget {
  Q_OBJECT

 public:
  DrawForm();

  /// From a worker's `ready` message, or an empty object. What was typed stays, where it still applies.
  void describe(const Json& facts);
  void offerGpu(int index, const QString& name);
  DrawValues values() const;
  void setValues(const DrawValues& values);
  /// The prompt, the class or the picture's name.
  QString subject() const;
  void focusSubject();

  bool rollsSeed() const { return rolls_->isChecked(); }
  void setRollsSeed(bool rolls) { rolls_->setChecked(rolls); }
  void rollSeed();

 signals:
  /// Return was pressed.
  void submitted();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Entry {
    QWidget* input;  ///< a line edit, a combo box with a value in each row's data, or the prompt
    QLabel* label;
    QWidget* cell;
    bool applies = true;
  };

  QWidget* addCell(const QString& key, const QString& label, QWidget* input, QWidget* beside = nullptr);
  QWidget* addLine(const QString& key, const QString& label, QWidget* beside = nullptr);
  QWidget* addFileLine(const QString& key, const QString& label);
  QWidget* addChoices(const QString& key, const QString& label,
                      const QList<std::pair<QString, QString>>& choices);
  QWidget* makeFurtherSettings();
  void offer(const QString& key, bool applies, const QString& placeholder = {});
  void offerPictures(const Json& facts);
  void offerOptions(const Json& options);
  void orderTabs();
  QString valueOf(const QString& key) const;

  QMap<QString, Entry> entries_;
  QPlainTextEdit* prompt_;
  QComboBox* class_;
  QCheckBox* rolls_;
  QGridLayout* options_ = nullptr;
  QString family_;
};

}  // namespace calotype::ui
