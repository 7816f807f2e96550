#pragma once

#include <QElapsedTimer>

#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

class QComboBox;
class QLabel;
class QLayout;
class QLineEdit;
class QPushButton;
class QSplitter;

namespace calotype::ui {

class Banner;
class CheckpointActions;
class CheckpointDetails;
class CheckpointJobs;
class CheckpointModel;
class CheckpointTable;

/// Every checkpoint of every run, and what can be done with them.
class CheckpointsPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit CheckpointsPage(RunListModel* runs);

  /// Lists only that run's checkpoints.
  void showRun(const fs::path& run);
  QVariantMap state() const override;
  void restore(const QVariantMap& state) override;
  bool hasUnsavedWork() const override;
  void guardClosing(const std::function<void()>& proceed) override;
  void stopWork() override;

 signals:
  void compareAsked(const ModelChoices& models);
  void playAsked(const ModelChoice& model);
  void runChosen(const fs::path& run);
  void draftAsked(const QString& yaml);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Commands {
    QAction *compare, *play, *evaluate, *exporting, *resume, *fork, *fetch, *pin, *remove, *tensors, *open,
        *note, *refresh;
  };

  void makeCommands();
  QLayout* makeHeader();
  void connectParts();
  void read();
  void askHosts();
  void listRuns();
  void applyFilter();
  void showSorting();
  void showList();
  void showChoice();

  RunListModel* runs_;
  CheckpointModel* model_;
  CheckpointTable* table_;
  CheckpointJobs* jobs_;
  CheckpointActions* actions_;
  Commands commands_{};
  CheckpointDetails* details_ = nullptr;
  QSplitter* splitter_;
  QLabel* summary_;
  QComboBox* runBox_;
  QComboBox* sortBox_;
  QLineEdit* search_;
  QPushButton* fetch_ = nullptr;
  QPushButton* showFolder_;
  Banner* failure_;
  Banner* news_;
  QString newsFolder_;
  fs::path run_;
  /// What to choose once the table has rows: this checkpoint, or else the first.
  std::optional<QString> toChoose_ = QString();
  bool hasRuns_ = false;  ///< whether the run list has been read
  bool hasAskedHosts_ = false;
  bool isAskingHosts_ = false;
  QElapsedTimer sinceRead_;
  qint64 restMilliseconds_ = 0;
};

}  // namespace calotype::ui
