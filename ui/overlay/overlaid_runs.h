#pragma once

#include <QIdentityProxyModel>

#include <memory>

#include "ui/models/preview_model.h"
#include "ui/models/run_list_model.h"
#include "ui/models/run_watcher.h"

namespace calotype::ui {

struct OverlaidRun {
  fs::path path;
  QString label;  ///< tells it from the others
  int place = 0;  ///< picks its colour, and stays while others come and go
  RunWatcher watcher;
  PreviewModel previews;

  const RunHistory& history() const { return watcher.history(); }
};

/// The run list with a check mark on each row. It follows the checked runs while it is active.
class OverlaidRuns : public QIdentityProxyModel {
  Q_OBJECT

 public:
  static constexpr int kMostRuns = 16;
  /// A row's second line, and its OverlaidRun::place if it is checked.
  enum Role { kDetailsRole = Qt::UserRole, kPlaceRole, kSearchRole };

  explicit OverlaidRuns(RunListModel* runs);

  QVariant data(const QModelIndex& index, int role) const override;
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;

  /// In the order in which they were chosen.
  const std::vector<std::unique_ptr<OverlaidRun>>& chosen() const { return chosen_; }
  std::vector<RunFolder> folders() const;
  void add(const fs::path& path);
  void remove(const fs::path& path);
  void clear();
  void setActive(bool isActive);
  /// Turns each run to its preview nearest to a position. Runs that are added later go there too.
  void showSamplesAt(CurveAxis axis, double position);

 signals:
  /// The runs or their labels. One that was removed lives until this has been handled.
  void choiceChanged();
  void historyChanged();
  /// A run has been read for the first time, or has begun another attempt.
  void attemptBegan();
  /// One more than kMostRuns was asked for.
  void refused();

 private:
  OverlaidRun* find(const fs::path& path) const;
  void follow(OverlaidRun* run);
  void takeHistory(OverlaidRun* run);
  bool relabel();
  void announceChoice();
  void dropVanished();

  RunListModel* runs_;
  std::vector<std::unique_ptr<OverlaidRun>> chosen_;
  std::optional<std::pair<CurveAxis, double>> picked_;
  bool isActive_ = false;
};

}  // namespace calotype::ui
