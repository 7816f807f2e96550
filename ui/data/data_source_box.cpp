#include "ui/data/data_source_box.h"

#include <QAbstractItemView>
#include <QStyledItemDelegate>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {

DataSourceBox::DataSourceBox(RunListModel* runs) : runs_(runs) {
  setAccessibleName(tr("Data of"));
  setProperty("role", "tall");
  setPlaceholderText(tr("Choose a run"));
  setItemDelegate(new QStyledItemDelegate(this));
  setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
  setMinimumContentsLength(22);
  connect(runs, &RunListModel::refreshed, this, [this] {
    if (!view()->isVisible()) refill();
  });
  connect(this, &QComboBox::activated, this, [this](int row) {
    const DataSource wanted = offered_[row];
    refill();
    emit chosen(wanted);
  });
}

void DataSourceBox::setSource(const DataSource& source) {
  source_ = source;
  refill();
}

void DataSourceBox::refill() {
  QList<DataSource> sources;
  QStringList titles = runs_->distinctNames();
  for (int row = 0; row < runs_->rowCount(); ++row) sources.append({runs_->statusAt(row).path, true});
  if (!source_.path.empty() && !sources.contains(source_)) {
    sources.prepend(source_);
    titles.prepend(asOneLine(toQt(source_.path.filename())));
  }
  if (sources != offered_) {
    offered_ = sources;
    clear();
    for (int row = 0; row < sources.size(); ++row) {
      addItem(themeIcon(sources[row].isRun ? "chart" : "file"), titles[row]);
      setItemData(row, plainToolTip(toQt(sources[row].path)), Qt::ToolTipRole);
    }
  }
  for (int row = 0; row < titles.size(); ++row) setItemText(row, titles[row]);  // a new run's comes late
  setCurrentIndex(static_cast<int>(offered_.indexOf(source_)));
}

}  // namespace calotype::ui
