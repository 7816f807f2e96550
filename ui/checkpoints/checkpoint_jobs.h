#pragma once

#include <QProgressBar>

#include <deque>

#include "ui/models/commands.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// Runs long commands one after another, and shows how far the current one is. Hidden while it has none.
class CheckpointJobs : public QFrame {
  Q_OBJECT

 public:
  struct Job {
    QString title;  ///< "Evaluating Quick start, step 500"
    QStringList arguments;
    /// Gets the standard output. What it adds goes ahead of the jobs that wait.
    std::function<void(const QString&)> done;
    std::function<void()> cancelled;
    bool outlivesWindow = false;
    bool leadsToExport = false;  ///< it is an export, or the fetch before one
  };

  CheckpointJobs();

  void add(Job job);
  /// Ends the current job, and forgets those that wait.
  void cancel();
  bool isBusy() const { return current_.has_value(); }
  /// Whether closing would drop an export that has not started.
  bool hasWaitingExport() const;
  void dropWaiting() { waiting_.clear(); }

 signals:
  void failed(const QString& message);
  void ended();

 private:
  void startNext();
  void finish(const std::function<void()>& outcome);
  void showProgress(const QString& line);
  void showTitle();

  std::optional<Job> current_;
  std::deque<Job> waiting_;
  CommandHandle command_;
  ElidedLabel* title_;
  ElidedLabel* stage_;
  QProgressBar* bar_;
};

}  // namespace calotype::ui
