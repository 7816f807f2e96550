#include "ui/widgets/changes_dialog.h"

#include "ui/widgets/elements.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {

ChangesDialog::ChangesDialog(const QString& example, QWidget* parent)
    : QDialog(parent), lines_(named(new QPlainTextEdit(example), tr("Changes"))) {
  setWindowTitle(tr("Resume with changes"));
  setAttribute(Qt::WA_DeleteOnClose);
  lines_->setFont(codeFont());
  lines_->setTabChangesFocus(true);
  lines_->selectAll();
  QPushButton* cancel = makeButton(tr("Cancel"));
  QPushButton* resume = makeButton(tr("Resume with these changes"));
  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(resume, &QPushButton::clicked, this, &QDialog::accept);
  QVBoxLayout* column =
      makeColumn({makeParagraph(tr("One key=value a line, such as optimizer.learning_rate=1e-4. A setting "
                                   "that cannot change within a run is refused."),
                                "muted"),
                  lines_},
                 12);
  column->setContentsMargins(16, 16, 16, 16);
  column->addLayout(makeRow({nullptr, cancel, resume}));
  setLayout(column);
  resume->setDefault(true);
  resize(460, 240);
}

QStringList ChangesDialog::arguments() const {
  QStringList words;
  for (const QString& line : lines_->toPlainText().split('\n')) {
    if (!line.trimmed().isEmpty()) words << "--set" << line.trimmed();
  }
  return words;
}

}  // namespace calotype::ui
