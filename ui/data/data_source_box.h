#pragma once

#include <QComboBox>

#include "ui/models/run_list_model.h"

namespace calotype::ui {

/// Whose data is shown.
struct DataSource {
  fs::path path;
  bool isRun = false;

  bool operator==(const DataSource&) const = default;
};

/// Offers every run, and the source that is shown if it is something else.
class DataSourceBox : public QComboBox {
  Q_OBJECT

 public:
  explicit DataSourceBox(RunListModel* runs);

  void setSource(const DataSource& source);

 signals:
  /// The box goes on showing the source before, until it is set.
  void chosen(const calotype::ui::DataSource& source);

 private:
  void refill();

  RunListModel* runs_;
  DataSource source_;
  QList<DataSource> offered_;
};

}  // namespace calotype::ui
