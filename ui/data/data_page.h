#pragma once

#include <QStackedWidget>

#include "ui/data/data_service.h"
#include "ui/data/data_source_box.h"
#include "ui/models/model_choice.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class Banner;
class SampleBrowser;
class TextTableModel;
struct DataSummary;

/// The dataset of a run or a config, as the trainer sees it.
class DataPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit DataPage(RunListModel* runs);
  ~DataPage() override;

  void showRun(const fs::path& run);
  void showConfig(const fs::path& config);

  QVariantMap state() const override;
  void restore(const QVariantMap& state) override;
  bool hasUnsavedWork() const override;
  void guardClosing(const std::function<void()>& proceed) override;
  void stopWork() override;

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void makeLayout();
  void choose(const DataSource& source);
  void chooseNewestRun();
  void browse();
  void read();
  void showSummary(const DataSummary& summary);
  void showNote(const QString& title, const QString& advice);
  void showTab();
  void checkCaptions();
  void endCheck();

  RunListModel* runs_;
  DataService service_;
  DataService checker_;
  DataSourceBox* sources_;
  QAction* browse_;
  QAction* read_;
  QAction* check_;
  ElidedLabel* summary_;
  QTabBar* tabs_;
  Banner* failure_;
  Banner* absence_;
  Banner* checking_;
  QStackedWidget* views_;
  EmptyState* note_;
  SampleBrowser* browser_;
  TextTableModel* skipped_;
  TextTableModel* warnings_;
  TextTableModel* highest_;
  DataSource source_;
  bool isRead_ = false;  ///< or being read
};

}  // namespace calotype::ui
