#pragma once

#include <QObject>
#include <QTimer>

#include <memory>
#include <optional>

#include "core/curves/run_history.h"
#include "core/run/status.h"

namespace calotype::ui {

/// Follows one run folder from the background, and sends it commands. It polls, since a network file system
/// gives no notice of changes and a killed trainer writes nothing.
class RunWatcher : public QObject {
  Q_OBJECT

 public:
  explicit RunWatcher(QObject* parent = nullptr);

  /// Forgets the run before.
  void watch(const fs::path& run);
  /// While paused it reads nothing. It catches up afterwards.
  void setPaused(bool isPaused);
  const fs::path& run() const { return run_; }
  /// Nothing until the folder has been read.
  const std::optional<RunStatus>& status() const { return status_; }
  const RunHistory& history() const { return history_; }
  /// Whether history() has reached the end of the events.
  bool isCaughtUp() const { return caughtUp_; }

  /// Runs `calotype VERB RUN OPTIONS...`.
  void command(const QString& verb, const QStringList& options = {});
  /// Whether that command has yet to answer.
  bool isPending(const QString& verb) const { return pending_.contains(verb); }

 signals:
  void restarted();
  void statusChanged();
  void historyChanged();
  void logExtended(const QString& lines);
  void commandApplied(const QString& verb);
  void commandFailed(const QString& verb, const QString& message);

 private:
  class Reader;
  struct News;

  void poll();
  void apply(News news);

  fs::path run_;
  std::shared_ptr<Reader> reader_;  ///< used by one background job at a time
  std::optional<RunStatus> status_;
  RunHistory history_;
  bool caughtUp_ = false;
  bool isPaused_ = false;
  bool owesPoll_ = false;
  QStringList pending_;
  QTimer timer_;
};

}  // namespace calotype::ui
