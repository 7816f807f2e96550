#include "ui/widgets/workbench_page.h"

#include <QAbstractButton>
#include <QMessageBox>

namespace calotype::ui {

void WorkbenchPage::guardClosing(const std::function<void()>& proceed) {
  askToDiscard(tr("This page has changes that are not saved. Discard them and close?"), proceed);
}

void WorkbenchPage::askToDiscard(const QString& text, const std::function<void()>& proceed) {
  auto* question = new QMessageBox(QMessageBox::NoIcon, tr("Close the studio"), text,
                                   QMessageBox::Discard | QMessageBox::Cancel, window());
  question->button(QMessageBox::Discard)->setText(tr("Discard"));
  question->setDefaultButton(QMessageBox::Cancel);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question, &QMessageBox::finished, this, [proceed](int answer) {
    if (answer == QMessageBox::Discard) proceed();
  });
  question->open();
}

}  // namespace calotype::ui
