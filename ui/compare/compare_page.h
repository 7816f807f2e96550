#pragma once

#include "ui/compare/compare_model.h"
#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/workbench_page.h"

class QAction;

namespace calotype::ui {

class Banner;
class CompareForm;
class CompareViewer;
class ElidedLabel;
class EmptyState;

/// Models as columns against prompts and seeds as rows. Every edit draws what is missing; a page that was
/// only restored shows what the cache has.
class ComparePage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit ComparePage(RunListModel* runs);
  ~ComparePage() override;

  /// Makes these the columns. One alone is put beside its base. The rows and axes stay if a run does.
  void compare(const ModelChoices& models);
  QVariantMap state() const override;
  void restore(const QVariantMap& state) override;

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void ask(const QStringList& extraFlags = {});
  void chooseFileToSave();
  void save(const QString& file);
  void showActivity();

  CompareModel* model_;
  CompareForm* form_;
  CompareViewer* viewer_;
  EmptyState* empty_;
  ElidedLabel* activity_;
  Banner* failure_;
  Banner* notice_;
  QAction* draw_;
  QAction* stop_;
  QAction* save_;
  QStringList asked_;                   ///< the request as it was last sent
  QStringList shown_;                   ///< and as the grid in view answers it
  std::optional<QStringList> waiting_;  ///< the extra flags of a request that waits for the page to be shown
};

}  // namespace calotype::ui
