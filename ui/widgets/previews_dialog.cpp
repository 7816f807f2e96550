#include "ui/widgets/previews_dialog.h"

#include <QShortcut>

#include "core/config/config.h"
#include "core/config/loader.h"
#include "core/families/catalog.h"
#include "core/run/preview_index.h"
#include "ui/models/commands.h"

namespace calotype::ui {
namespace {

/// Without repeats, or the titles of a grid's columns.
QStringList captionsOfNewestPreview(const RunFolder& run) {
  const std::vector<int64_t> steps = steps_in(run.previews());
  const auto index = steps.empty() ? std::nullopt : PreviewIndex::read(preview_folder(run, steps.back()));
  if (!index) return {};
  QStringList captions;
  for (const PreviewSample& sample : index->samples)
    captions << (index->has_rows ? toQt(sample.caption).section(" · ", 0, -2) : toQt(sample.caption));
  captions.removeDuplicates();
  return captions;
}

QStringList flagForEachLine(const QString& flag, const QPlainTextEdit* lines) {
  QStringList words;
  for (const QString& line : lines->toPlainText().split('\n')) {
    if (!line.trimmed().isEmpty()) words << flag << line.trimmed();
  }
  return words;
}

}  // namespace

PreviewsDialog::PreviewsDialog(fs::path run, QWidget* parent)
    : QDialog(parent),
      run_(std::move(run)),
      advice_(makeParagraph(tr("Reading the run's settings…"), "muted")),
      lines_(named(new QPlainTextEdit, tr("What the previews show"))),
      referencesAdvice_(
          makeParagraph(tr("A picture for each prompt, one a line, on the run's machine."), "muted")),
      references_(named(new QPlainTextEdit, tr("Reference pictures"))),
      refusal_(new Banner(tr("Previews refusal"))),
      waiting_(makeLabel({}, "muted")),
      apply_(makeButton(tr("Change and draw"))) {
  setWindowTitle(tr("Edit the previews"));
  setAttribute(Qt::WA_DeleteOnClose);
  for (QPlainTextEdit* edit : {lines_, references_}) edit->setTabChangesFocus(true);
  QPushButton* cancel = makeButton(tr("Close"));
  QVBoxLayout* column = makeColumn({advice_, lines_, referencesAdvice_, references_, refusal_}, 12);
  column->setContentsMargins(16, 16, 16, 16);
  column->addLayout(makeRow({waiting_, nullptr, cancel, apply_}));
  setLayout(column);
  apply_->setDefault(true);
  apply_->setToolTip("Ctrl+Return");
  apply_->setEnabled(false);
  lines_->setEnabled(false);
  referencesAdvice_->hide();
  references_->hide();
  resize(540, 360);

  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(apply_, &QPushButton::clicked, this, &PreviewsDialog::apply);
  connect(new QShortcut(tr("Ctrl+Return"), this), &QShortcut::activated, apply_, &QPushButton::click);
  inBackground(
      this, [run = run_] { return subjectsOf(run); }, [this](const Subjects& subjects) { present(subjects); },
      [this](const QString& message) { refusal_->present(Banner::Tone::Error, asSentence(message)); });
}

PreviewsDialog::Subjects PreviewsDialog::subjectsOf(const fs::path& run) {
  const RunFolder folder(run);
  const Settings settings = load_config(folder.config_file(), {}, family_catalog());
  const FamilySpec* family = family_catalog().find(settings.get("model.family"));
  const auto config = settings.section<PreviewConfig>("preview");
  Subjects subjects = {.areClasses =
                           family->has_classes ? family->has_classes(settings) : !family->reads_text};
  for (const std::string& prompt : config.prompts) subjects.lines << toQt(prompt);
  for (const fs::path& file : config.references) subjects.references << toQt(file);
  if (subjects.lines.isEmpty()) subjects.lines = captionsOfNewestPreview(folder);
  if (subjects.lines.isEmpty()) {
    for (const int64_t label : config.labels) subjects.lines << QString::number(label);
  }
  subjects.lines.replaceInStrings("\n", " ");
  return subjects;
}

void PreviewsDialog::present(const Subjects& subjects) {
  areClasses_ = subjects.areClasses;
  advice_->setText((areClasses_ ? tr("One class a line, by name or number. With none, all classes are shown.")
                                : tr("One prompt a line. With none, captions are taken from the dataset.")) +
                   tr(" A grid is drawn at once, and training is not affected."));
  lines_->setPlainText(subjects.lines.join('\n'));
  references_->setPlainText(subjects.references.join('\n'));
  referencesAdvice_->setVisible(!subjects.references.isEmpty());
  references_->setVisible(!subjects.references.isEmpty());
  apply_->setEnabled(true);
  lines_->setEnabled(true);
  lines_->setFocus();
  lines_->moveCursor(QTextCursor::End);
}

void PreviewsDialog::apply() {
  QStringList flags = flagForEachLine(areClasses_ ? "--label" : "--prompt", lines_);
  flags << (flags.isEmpty() ? QStringList{"--reset"} : flagForEachLine("--reference", references_));
  refusal_->hide();
  apply_->setEnabled(false);
  waiting_->setText(tr("Waiting for the trainer to draw…"));
  runCalotype(
      this, QStringList{"preview", toQt(run_)} + flags, [this](const QString&) { accept(); },
      [this](QString message) {
        waiting_->clear();
        apply_->setEnabled(true);
        refusal_->present(Banner::Tone::Error, asSentence(message.replace("--label must", "A class must")));
      })
      .disposable();
}

}  // namespace calotype::ui
