#pragma once

#include <QCheckBox>
#include <QGridLayout>

namespace calotype::ui {

/// Any number of a list that changes, as check boxes in columns.
class ChoiceGrid : public QWidget {
  Q_OBJECT

 public:
  struct Choice {
    QString key;
    QString name;
    QString note;
    QString details;
    bool warns = false;
  };

  explicit ChoiceGrid(int columns);

  /// Those that stay keep their ticks.
  void setChoices(const QList<Choice>& choices);
  bool isEmpty() const { return boxes_.isEmpty(); }
  QStringList chosen() const;
  void setChosen(const QStringList& keys);

 signals:
  void changed();

 private:
  int columns_;
  QGridLayout* grid_;
  QList<QCheckBox*> boxes_;
};

}  // namespace calotype::ui
