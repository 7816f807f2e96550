#pragma once

#include <QObject>
#include <QTimer>

#include <optional>

#include "core/run/status.h"

namespace calotype::ui {

struct QueuedJob {
  RunStatus status;
  int position = 0;  ///< among those that wait, from 1; 0 once it has started
  QString gpus;      ///< those that it was given, or how many it wants
};

/// What `calotype queue --json` says.
struct QueueListing {
  QList<QueuedJob> jobs;
  QString summary;

  static QueueListing from(const Json& queue);
};

/// The queue of one machine, asked again and again while it is watched.
class QueueModel : public QObject {
  Q_OBJECT

 public:
  explicit QueueModel(QObject* parent = nullptr);

  /// The empty name is this machine's.
  void watch(const QString& host);
  void rest();
  /// Nothing until the machine has answered.
  const std::optional<QueueListing>& listing() const { return listing_; }

  void remove(const fs::path& run);
  /// Finds the folder here that shows a job: its own, or a mirror, which is made if need be.
  void locate(const fs::path& run);

 signals:
  void changed();
  void located(const fs::path& run);
  /// The queue is no longer watched: a server may ban those whose logins keep failing.
  void lost(const QString& message);
  void commandFailed(const QString& message);

 private:
  void ask();
  QStringList onHost(QStringList command) const;

  QString host_;
  std::optional<QueueListing> listing_;
  int question_ = 0;  ///< only the answer to the last one counts
  QTimer timer_;
};

}  // namespace calotype::ui
