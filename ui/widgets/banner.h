#pragma once

#include <QFrame>
#include <QHBoxLayout>
#include <QLabel>

namespace calotype::ui {

/// A message across a page. It is hidden while it has nothing to say.
class Banner : public QFrame {
  Q_OBJECT

 public:
  enum class Tone { Info, Warning, Error };

  explicit Banner(const QString& name);

  /// Of a long message the first lines are shown, and all of it in the tool tip.
  void present(Tone tone, const QString& message);
  const QString& message() const { return message_; }
  void addButton(QWidget* button);
  void addCloseButton();

 private:
  QString message_;
  QLabel* label_;
  QHBoxLayout* row_;
  QList<QWidget*> icons_;  ///< by tone
};

}  // namespace calotype::ui
