#pragma once

#include <QPlainTextEdit>

#include <functional>
#include <map>

#include "ui/checkpoints/checkpoint_model.h"

namespace calotype::ui {

/// Edits a checkpoint's note. Return saves it, as does leaving; Escape gives up the change. What could not be
/// saved stays here, with its checkpoint.
class CheckpointNote : public QPlainTextEdit {
  Q_OBJECT

 public:
  CheckpointNote();

  void showRow(const CheckpointRow& row);
  /// Saves what has been typed, if anything has.
  void save();
  /// The same, and calls `then` once every note is saved or refused.
  void saveThen(const std::function<void()>& then);
  bool hasUnsavedText() const { return document()->isModified() || isSending_ || !refused_.empty(); }

 signals:
  void saved();
  void failed(const QString& message);
  /// Return or Escape was pressed.
  void finished();

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  void showText();
  void sendNext();

  CheckpointRow row_;
  std::map<QString, QString> unsent_;   ///< by checkpoint; one is sent at a time, so that the last typed wins
  std::map<QString, QString> unheard_;  ///< saved or being saved, but not yet in the list
  std::map<QString, QString> refused_;
  std::function<void()> afterSending_;
  bool isSending_ = false;
};

}  // namespace calotype::ui
