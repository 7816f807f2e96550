#pragma once

#include <optional>

#include "ui/models/commands.h"
#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// Chooses a checkpoint of any run, or a folder, a file or a hub name. One that is on another machine is
/// fetched before it counts as chosen.
class ModelPicker : public QWidget {
  Q_OBJECT

 public:
  explicit ModelPicker(RunListModel* runs, Qt::Orientation orientation = Qt::Horizontal);

  /// Nothing until a choice is ready to draw from.
  std::optional<ModelChoice> choice() const { return choice_; }
  /// Shows it without announcing it. An empty model clears the choice.
  void setChoice(const ModelChoice& choice);
  /// As if the user had chosen that run.
  void chooseNewestOf(const fs::path& run);
  /// Whether a name has been typed that is not the choice yet. Return makes it so, as does chooseTyped().
  bool hasTypedModel() const;
  void chooseTyped();

 signals:
  void chosen(const ModelChoice& choice);
  /// hasTypedModel() may have changed.
  void typingChanged();

 private:
  struct Checkpoint {
    int64_t step = 0;
    bool isHere = true;
  };

  /// Newest first. Reads the disk.
  static std::vector<Checkpoint> checkpointsOf(const RunStatus& run);

  std::optional<RunStatus> shownRun() const;
  void followRuns();
  void showChoice();
  void showFields();
  void chooseRun();
  void listCheckpoints();
  void showCheckpoints(std::vector<Checkpoint> checkpoints);
  void chooseCheckpoint(int row);
  QString typedModel() const;
  void browse(bool forFolder);
  void dropChoice();
  void announce(const ModelChoice& choice);
  void explain(const QString& text);

  RunListModel* runs_;
  QComboBox* runBox_;  ///< each row's data is a run's folder; the last, without any, is for other models
  QComboBox* checkpointBox_;
  QLineEdit* typed_;
  QWidget* typedRow_;
  QLabel* note_;
  std::vector<Checkpoint> checkpoints_;
  std::optional<ModelChoice> choice_;
  CommandHandle fetch_;
  QString listedFor_;  ///< the run and its newest checkpoints, when they were last listed
  bool wantsNewest_ = false;
  bool isPlaced_ = true;  ///< false while a choice that was set is shown as a path, for want of its run
};

}  // namespace calotype::ui
