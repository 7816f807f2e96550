#include "ui/checkpoints/checkpoint_details.h"

#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

QString bestRemark(bool isBest) {
  return isBest ? QObject::tr(", the run's best") : QString();
}

QString scoresText(const CheckpointRecord& record) {
  QStringList entries;
  for (const CheckpointScore& score : record.scores) {
    QStringList settings = {QObject::tr("%1 samples").arg(formatCount(score.count))};
    if (score.sampler_steps > 0)
      settings << (score.sampler_steps == 1 ? QObject::tr("1 step")
                                            : QObject::tr("%1 steps").arg(score.sampler_steps));
    if (score.weights == "live") settings << QObject::tr("live weights");
    entries << QObject::tr("Fréchet %1%2\nKernel %3, %4 near copies\n%5")
                   .arg(formatNumber(score.frechet_distance),
                        bestRemark(entries.isEmpty() && record.has_best_score),
                        formatNumber(score.kernel_distance), formatPercent(score.close_share),
                        settings.join(", "));
  }
  return entries.isEmpty() ? QObject::tr("Not evaluated yet") : entries.join("\n\n");
}

QString placeText(const CheckpointRow& row) {
  if (row.run->host.isEmpty()) return {};
  if (!row.record->is_on_host) return QObject::tr("Only here: %1 no longer has it").arg(row.run->host);
  return (row.record->is_here ? QObject::tr("On %1, and fetched") : QObject::tr("Only on %1"))
      .arg(row.run->host);
}

QString problemText(const CheckpointRow& row) {
  if (!row.record->problem.empty()) return QObject::tr("It is damaged: %1.").arg(toQt(row.record->problem));
  const auto& remote = row.run->status.remote;
  if (!remote || remote->problem.empty()) return {};
  return QObject::tr("%1 is out of reach. This is what was heard on %2.")
      .arg(row.run->host, savedText(remote->heard));
}

/// "teacher, step-00001300"
QString needsText(const CheckpointRecord& record) {
  QStringList names;
  for (const fs::path need : record.needs)
    names << toQt(need.parent_path().parent_path().filename()) + ", " + toQt(need.filename());
  return names.join('\n');
}

}  // namespace

CheckpointDetails::CheckpointDetails(const QList<QAction*>& actions)
    : empty_(new EmptyState("info")),
      title_(new ElidedLabel("heading")),
      run_(new ElidedLabel("muted")),
      problem_(makeParagraph({}, "caution")),
      preview_(new CheckpointPreview),
      note_(new CheckpointNote),
      facts_(makeForm()) {
  setProperty("role", "card");
  setAccessibleName(tr("Checkpoint details"));
  setMinimumWidth(270);
  empty_->setText(tr("Nothing is chosen"),
                  tr("Choose a checkpoint. With Ctrl or Shift, choose several to compare."));
  facts_->setVerticalSpacing(5);
  facts_->setHorizontalSpacing(10);
  validation_ = addFact(tr("Validation"));
  scores_ = addFact(tr("Scores"));
  roles_ = addFact(tr("Roles"));
  saved_ = addFact(tr("Saved"));
  place_ = addFact(tr("Where"));
  needs_ = addFact(tr("Needs"));
  preview_->setMinimumHeight(230);

  QHBoxLayout* header = makeRow({}, 0);
  header->addLayout(makeColumn({title_, run_}, 0), 1);
  for (QAction* action : actions) header->addWidget(makeIconButton(action), 0, Qt::AlignTop);
  header->setContentsMargins(12, 10, 8, 0);
  QVBoxLayout* body = makeColumn({problem_, preview_, note_}, 8);
  body->setStretch(1, 1);
  body->addLayout(facts_);
  body->setContentsMargins(12, 0, 12, 10);
  QVBoxLayout* column = makeColumn({makeScrollArea(makeHolder(body))}, 6);
  column->insertLayout(0, header);
  content_ = makeHolder(column);
  setLayout(makeColumn({empty_, content_}));
  showRow(nullptr);
}

QLabel* CheckpointDetails::addFact(const QString& name) {
  QLabel* fact = makeParagraph();
  fact->setAlignment(Qt::AlignLeft | Qt::AlignTop);
  fact->setTextInteractionFlags(Qt::TextSelectableByMouse);
  QLabel* label = makeLabel(name, "muted");
  label->setAlignment(Qt::AlignLeft | Qt::AlignTop);
  facts_->addRow(label, fact);
  return fact;
}

void CheckpointDetails::setFact(QLabel* fact, const QString& text) {
  fact->setText(text);
  facts_->setRowVisible(fact, !text.isEmpty());
}

void CheckpointDetails::showRow(const CheckpointRow* row) {
  if (row == nullptr) note_->save();
  (row == nullptr ? content_ : empty_)->hide();
  (row == nullptr ? empty_ : content_)->show();
  if (row == nullptr) return;
  const CheckpointRecord& record = *row->record;
  title_->setText((record.is_pinned ? tr("Step %1, pinned") : tr("Step %1")).arg(formatCount(record.step)));
  run_->setText(row->run->name);
  problem_->setText(problemText(*row));
  problem_->setVisible(!problem_->text().isEmpty());
  preview_->showRow(*row);
  note_->showRow(*row);
  setFact(validation_, record.validation_loss
                           ? formatNumber(*record.validation_loss) + bestRemark(record.has_best_validation)
                           : tr("Not measured at this step"));
  setFact(scores_, scoresText(record));
  setFact(roles_, row->roles);
  setFact(saved_, record.time > 0
                      ? savedText(record.time) + ", " + bytesText(static_cast<double>(record.bytes))
                      : QString());
  setFact(place_, placeText(*row));
  setFact(needs_, needsText(record));
}

}  // namespace calotype::ui
