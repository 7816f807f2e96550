#include "ui/checkpoints/checkpoint_jobs.h"

#include <QRegularExpression>

#include <algorithm>

#include "ui/models/qt_text.h"

namespace calotype::ui {

CheckpointJobs::CheckpointJobs()
    : title_(new ElidedLabel),
      stage_(new ElidedLabel("muted")),
      bar_(named(new QProgressBar, tr("Progress of the work"))) {
  setProperty("role", "card");
  setAccessibleName(tr("Work on checkpoints"));
  bar_->setTextVisible(false);
  QPushButton* stop = named(makeButton(tr("Cancel")), tr("Cancel the work"));
  connect(stop, &QPushButton::clicked, this, &CheckpointJobs::cancel);
  QVBoxLayout* column = makeColumn({bar_}, 5);
  column->insertLayout(0, makeRow({title_, nullptr, stage_}));
  QHBoxLayout* row = makeRow({stop}, 14);
  row->insertLayout(0, column, 1);
  row->setContentsMargins(12, 8, 8, 8);
  setLayout(row);
  hide();
}

void CheckpointJobs::add(Job job) {
  waiting_.push_back(std::move(job));
  current_ ? showTitle() : startNext();
}

void CheckpointJobs::cancel() {
  command_.cancel();
  waiting_.clear();
  if (current_ && current_->cancelled) current_->cancelled();
  startNext();
}

bool CheckpointJobs::hasWaitingExport() const {
  return (current_ && current_->leadsToExport && !current_->outlivesWindow) ||
         std::ranges::any_of(waiting_, &Job::leadsToExport);
}

void CheckpointJobs::startNext() {
  current_.reset();
  setVisible(!waiting_.empty());
  if (waiting_.empty()) return;
  current_ = std::move(waiting_.front());
  waiting_.pop_front();
  showTitle();
  stage_->setText(tr("Starting…"));
  bar_->setRange(0, 0);
  command_ = runCalotype(
      this, current_->arguments, [this](const QString& output) { finish([&] { current_->done(output); }); },
      [this](const QString& message) {
        finish([&] { emit failed(tr("%1 failed. %2").arg(current_->title, asSentence(message))); });
      },
      [this](const QString& line) { showProgress(line); });
  if (!current_->outlivesWindow) command_.disposable();
}

void CheckpointJobs::finish(const std::function<void()>& outcome) {
  const std::deque<Job> later = std::exchange(waiting_, {});
  outcome();
  waiting_.insert(waiting_.end(), later.begin(), later.end());
  startNext();
  emit ended();
}

/// Into a pipe, a progress bar prints "Sampling 120/1,000".
void CheckpointJobs::showProgress(const QString& line) {
  static const QRegularExpression kFigures(R"( ([\d,]+)/([\d,]+)( |$))");
  const QRegularExpressionMatch figures = kFigures.match(line);
  stage_->setText(line.simplified());
  bar_->setRange(0, figures.captured(2).remove(',').toInt());
  bar_->setValue(figures.captured(1).remove(',').toInt());
}

void CheckpointJobs::showTitle() {
  title_->setText(waiting_.empty()
                      ? current_->title
                      : tr("%1, then %2 more").arg(current_->title, QString::number(waiting_.size())));
}

}  // namespace calotype::ui
