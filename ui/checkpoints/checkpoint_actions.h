#pragma once

#include "ui/checkpoints/checkpoint_jobs.h"
#include "ui/checkpoints/checkpoint_model.h"

namespace calotype::ui {

/// Does what is asked of checkpoints, with `calotype` commands. What needs weights that are on a host fetches
/// them first.
class CheckpointActions : public QObject {
  Q_OBJECT

 public:
  /// What is remembered from one time to the next.
  struct Habits {
    QStringList evaluationFlags;
    QString exportFolder;
  };

  /// Dialogs open over `page`.
  CheckpointActions(const CheckpointModel* model, CheckpointJobs* jobs, QWidget* page);

  void compare(const CheckpointRows& rows);
  void play(const CheckpointRow& row);
  void inspect(const CheckpointRow& row);
  void evaluate(const CheckpointRows& rows);
  void exportRow(const CheckpointRow& row);
  void resume(const CheckpointRow& row);
  void fork(const CheckpointRow& row);
  void fetch(const CheckpointRows& rows);
  /// Unpins them if all are pinned.
  void togglePins(const CheckpointRows& rows);
  void remove(const CheckpointRows& rows);

  Habits& habits() { return habits_; }

 signals:
  void compareAsked(const ModelChoices& models);
  void playAsked(const ModelChoice& model);
  void runChosen(const fs::path& run);
  void draftAsked(const QString& yaml);
  /// Something on the disk is different.
  void changed();
  /// `folder`, if there is one, is worth opening. An empty message takes the last one back.
  void told(const QString& message, const QString& folder = {});
  void failed(const QString& message);

 private:
  void withWeights(CheckpointRows rows, const std::function<void()>& then, bool isForExport = false);
  void run(const QStringList& arguments, const std::function<void(const QString&)>& done);
  /// Only the command knows all the runs that need a checkpoint: some have saved nothing, or are on a host.
  void offerToForce(const QString& refusal, const QStringList& arguments,
                    const std::function<void(const QString&)>& done);
  /// One command for each run, one after another. A failure ends it.
  void runForEach(const QString& command, CheckpointRows rows, const QStringList& flags,
                  const QString& success = {});
  void draftFork(const CheckpointRow& row, bool isThere);

  const CheckpointModel* model_;
  CheckpointJobs* jobs_;
  QWidget* page_;
  Habits habits_;
};

}  // namespace calotype::ui
