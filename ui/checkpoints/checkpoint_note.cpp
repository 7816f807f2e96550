#include "ui/checkpoints/checkpoint_note.h"

#include <QKeyEvent>

#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

CheckpointNote::CheckpointNote() {
  setAccessibleName(tr("Note"));
  setPlaceholderText(tr("Add a note. Return saves it."));
  setProperty("role", "field");
  setTabChangesFocus(true);
  setFixedHeight(2 * fontMetrics().lineSpacing() + 16);
}

void CheckpointNote::showRow(const CheckpointRow& row) {
  if (row.path != row_.path) {
    save();
    document()->setModified(false);
  }
  row_ = row;
  if (const auto sent = unheard_.find(row.path);
      sent != unheard_.end() && sent->second == toQt(row.record->note))
    unheard_.erase(sent);
  if (!document()->isModified()) showText();
}

void CheckpointNote::showText() {
  const QString text = refused_.contains(row_.path)   ? refused_[row_.path]
                       : unheard_.contains(row_.path) ? unheard_[row_.path]
                                                      : toQt(row_.record->note);
  if (text != toPlainText()) setPlainText(text);
  document()->setModified(false);
}

void CheckpointNote::save() {
  if (row_.record == nullptr || !document()->isModified()) return;
  document()->setModified(false);
  refused_.erase(row_.path);
  unheard_[row_.path] = unsent_[row_.path] = toPlainText().trimmed();
  sendNext();
}

void CheckpointNote::saveThen(const std::function<void()>& then) {
  save();
  afterSending_ = then;
  sendNext();
}

void CheckpointNote::sendNext() {
  if (unsent_.empty() && !isSending_ && afterSending_) std::exchange(afterSending_, nullptr)();
  if (unsent_.empty() || std::exchange(isSending_, true)) return;
  const QString path = unsent_.begin()->first;
  const QString text = unsent_.extract(path).mapped();
  runCalotype(
      this, {"checkpoints", "note", path, text.isEmpty() ? "--clear" : "--text=" + text},
      [this](const QString&) {
        isSending_ = false;
        emit saved();
        sendNext();
      },
      [this, path, text](const QString& message) {
        isSending_ = false;
        if (!unsent_.contains(path)) {
          unheard_.erase(path);
          refused_[path] = text;
        }
        emit failed(tr("The note was not saved. Return in it tries again. %1").arg(asSentence(message)));
        sendNext();
      });
}

void CheckpointNote::keyPressEvent(QKeyEvent* event) {
  const bool isReturn = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (event->key() == Qt::Key_Escape) {
    refused_.erase(row_.path);
    showText();
  } else if (isReturn && !event->modifiers().testFlag(Qt::ShiftModifier)) {
    if (refused_.contains(row_.path)) document()->setModified(true);
    save();
  } else {
    return QPlainTextEdit::keyPressEvent(event);
  }
  emit finished();
}

void CheckpointNote::focusOutEvent(QFocusEvent* event) {
  QPlainTextEdit::focusOutEvent(event);
  save();
}

}  // namespace calotype::ui
