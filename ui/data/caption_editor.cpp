#include "ui/data/caption_editor.h"

#include <QMessageBox>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {

CaptionEditor::CaptionEditor(DataService* service)
    : service_(service),
      text_(named(new QPlainTextEdit, tr("Caption"))),
      note_(makeParagraph({}, "help")),
      save_(makeAction(this, tr("Save caption"), {}, QKeySequence::Save)),
      revert_(makeButton(tr("Revert"))),
      saveAll_(makeButton(tr("Save all"))) {
  text_->setProperty("role", "field");
  text_->setTabChangesFocus(true);
  text_->setMinimumHeight(52);
  text_->setMaximumHeight(160);
  text_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
  note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  revert_->setToolTip(tr("Drop this edit, and read the file again"));
  QVBoxLayout* column = makeColumn({text_, note_}, 6);
  column->setStretch(0, 1);
  column->addLayout(makeRow({makeButton(save_, "primary"), revert_, nullptr, saveAll_}, 6));
  setLayout(column);

  connect(text_, &QPlainTextEdit::textChanged, this, &CaptionEditor::noteEdit);
  connect(save_, &QAction::triggered, this, [this] { save({stored_->file}); });
  connect(saveAll_, &QPushButton::clicked, this, [this] { save(drafts_.keys()); });
  connect(revert_, &QPushButton::clicked, this, [this] {
    drafts_.remove(stored_->file);
    text_->setFocus();
    refresh();
    emit reverted();
  });
  reset();
}

void CaptionEditor::reset() {
  isSaving_ = false;
  showSample({});
}

void CaptionEditor::showSample(const SampleDetails& details) {
  if (details.facts.id != sample_.id) lastSaved_.clear();
  sample_ = details.facts;
  stored_ = details.caption;
  refusal_ = details.captionRefusal;
  const QString text = !stored_                          ? sample_.caption
                       : drafts_.contains(stored_->file) ? drafts_[stored_->file].text
                                                         : stored_->text;
  const QSignalBlocker quiet(text_);
  text_->setPlainText(text);
  text_->moveCursor(QTextCursor::EndOfBlock);
  text_->setReadOnly(!stored_);
  text_->setPlaceholderText(stored_ ? tr("Describe the picture") : tr("No caption"));
  refresh();
}

void CaptionEditor::wait() {
  text_->setReadOnly(true);
}

void CaptionEditor::beginEditing() {
  text_->setFocus();
}

/// Unlike toPlainText(), it keeps no-break spaces.
QString CaptionEditor::typedText() const {
  return text_->document()
      ->toRawText()
      .replace(QChar::ParagraphSeparator, '\n')
      .replace(QChar::LineSeparator, '\n');
}

void CaptionEditor::noteEdit() {
  if (!stored_) return;
  const QString version = drafts_.contains(stored_->file) ? drafts_[stored_->file].version : stored_->version;
  if (typedText() == stored_->text && !isSaving_) {
    drafts_.remove(stored_->file);
  } else {
    drafts_[stored_->file] = {sample_.name, sample_.source, typedText(), version};
  }
  refresh();
}

void CaptionEditor::save(QStringList files, const std::function<void()>& proceed) {
  files.removeIf([this](const QString& file) { return !drafts_.contains(file); });
  isSaving_ = !files.isEmpty();
  refresh();
  if (files.isEmpty()) {
    if (proceed) guardEdits(proceed);
    return;
  }
  const QString file = files.takeFirst();
  const Draft draft = drafts_[file];
  service_->ask(
      {{"ask", "caption"},
       {"name", draft.sample.toStdString()},
       {"source", draft.source},
       {"text", draft.text.toStdString()},
       {"version", draft.version.toStdString()}},
      readStoredCaption,
      [=, this](const StoredCaption& stored) {
        noteSaved(file, draft.text, stored);
        save(files, proceed);
      },
      [this](const QString& message) {
        isSaving_ = false;
        refresh();
        emit refused(message);
      });
}

void CaptionEditor::noteSaved(const QString& file, const QString& text, const StoredCaption& stored) {
  if (drafts_.contains(file) && drafts_[file].text != text) {
    drafts_[file].version = stored.version;  // the typing went on
  } else {
    drafts_.remove(file);
  }
  if (stored_ && stored_->file == file) stored_ = stored;
  lastSaved_ = file;
  emit saved();
}

void CaptionEditor::refresh() {
  const bool isEdited = stored_ && drafts_.contains(stored_->file);
  save_->setEnabled(isEdited && !isSaving_);
  revert_->setEnabled(isEdited && !isSaving_);
  saveAll_->setVisible(drafts_.size() > (isEdited ? 1 : 0));
  saveAll_->setEnabled(!isSaving_);
  saveAll_->setText(tr("Save all %1").arg(drafts_.size()));

  QString note = refusal_;
  if (hasEdits()) {
    QStringList names;
    for (const Draft& draft : std::as_const(drafts_)) names << draft.sample.section('/', -1);
    note = tr("Not saved yet: %1").arg(names.mid(0, 3).join(", ") + (names.size() > 3 ? "…" : ""));
  } else if (stored_) {
    const QString form = stored_->file == lastSaved_
                             ? tr("Saved %1. A run reads it when it starts or resumes.")
                         : stored_->version == "absent" ? tr("Saving creates %1.")
                                                        : tr("From %1");
    note = form.arg(stored_->file.section('/', -1));
  }
  note_->setText(note);
  note_->setToolTip(stored_ ? plainToolTip(stored_->file) : QString());
  setStyleProperty(note_, "role", hasEdits() ? "caution" : "help");
}

void CaptionEditor::guardEdits(const std::function<void()>& proceed) {
  if (!hasEdits()) return proceed();
  auto* question = new QMessageBox(QMessageBox::NoIcon, tr("Unsaved captions"), {},
                                   QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, window());
  question->setTextFormat(Qt::PlainText);
  question->setText(drafts_.size() == 1 ? tr("Save your caption of %1?").arg(drafts_.first().sample)
                                        : tr("Save your %1 edited captions?").arg(drafts_.size()));
  question->button(QMessageBox::Discard)->setText(tr("Discard"));
  question->setDefaultButton(QMessageBox::Save);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question, &QMessageBox::finished, this, [this, proceed](int answer) {
    if (answer == QMessageBox::Save) save(drafts_.keys(), proceed);
    if (answer != QMessageBox::Discard) return;
    drafts_.clear();
    refresh();
    emit reverted();
    proceed();
  });
  question->open();
}

}  // namespace calotype::ui
