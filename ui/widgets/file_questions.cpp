#include "ui/widgets/file_questions.h"

namespace calotype::ui {

QFileDialog* askForPath(QWidget* asker, const FileQuestion& question,
                        const std::function<void(const QString&)>& chosen) {
  auto* dialog =
      new QFileDialog(asker->window(), question.title, question.start, question.filters.join(";;"));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  if (question.kind == FileQuestion::Kind::NewFile) {
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite, !question.confirmsOverwrite);
    dialog->setDefaultSuffix(question.suffix);
  } else {
    dialog->setFileMode(question.kind == FileQuestion::Kind::Folder ? QFileDialog::Directory
                                                                    : QFileDialog::ExistingFile);
  }
  if (!question.name.isEmpty()) dialog->selectFile(question.name);
  QObject::connect(dialog, &QFileDialog::fileSelected, asker,
                   [chosen](const QString& path) { chosen(path); });
  dialog->open();
  return dialog;
}

}  // namespace calotype::ui
