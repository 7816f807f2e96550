#pragma once

#include <QTimer>

#include "ui/models/commands.h"
#include "ui/wizard/run_draft.h"

namespace calotype::ui {

/// Keeps a config, and what `calotype check` says of it, in step with the user's choices. It downloads no
/// model unless asked to.
class DraftCheck : public QObject {
  Q_OBJECT

 public:
  enum class State { Idle, Checking, Answered, Measuring, Failed, Cancelled };

  explicit DraftCheck(QObject* parent = nullptr);
  ~DraftCheck() override;

  /// `options` are further arguments of `check`. With `isHere`, a small model's speed is measured unasked.
  void follow(const DraftChoices& choices, const QStringList& options, bool isHere);
  void clear();
  void checkAgain() { begin(Task::Look); }
  void download() { begin(Task::Download); }
  void measure() { begin(Task::Measure); }
  /// Takes on the settings that the report proposes.
  void applySavings();
  void cancel();

  State state() const { return state_; }
  /// Of the present choices, once it is written.
  const std::optional<RunDraft>& draft() const { return draft_; }
  /// While Answered or Measuring.
  const Json& report() const { return report_; }
  /// The progress, or the failure. Once Answered, why the speed could not be measured.
  const QString& message() const { return message_; }

 signals:
  void changed();

 private:
  enum class Task { Look, Download, Measure, Rename };

  void begin(Task task);
  void ask(Task task);
  void accept(Task task, const Json& report);
  void fail(Task task, const QString& message);
  void drop();
  void setState(State state, const QString& message = {});

  DraftChoices asked_;
  DraftChoices choices_;  ///< those, with what earlier reports called for
  QStringList options_;
  bool isHere_ = true;
  State state_ = State::Idle;
  std::optional<RunDraft> draft_;
  Json report_;
  QString message_;
  QTimer pause_;
  CommandHandle command_;
  int writings_ = 0;  ///< a draft that was begun under an earlier count is stale
};

}  // namespace calotype::ui
