#include "ui/overlay/settings_diff.h"

#include <QHeaderView>

#include <algorithm>

#include "core/base/text.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"
#include "ui/overlay/overlay_run_list.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {

void SettingsDiffModel::present(QList<Column> runs, std::vector<ComparedSetting> settings) {
  beginResetModel();
  runs_ = std::move(runs);
  settings_ = std::move(settings);
  endResetModel();
}

int SettingsDiffModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(settings_.size());
}

int SettingsDiffModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : 1 + static_cast<int>(runs_.size());
}

QVariant SettingsDiffModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const ComparedSetting& setting = settings_[index.row()];
  const int run = index.column() - 1;
  const bool isAbsent = run >= 0 && setting.values[run].is_null();
  const auto text = [&] {
    return isAbsent ? tr("not set") : toQt(run < 0 ? setting.key : setting.text(run));
  };
  switch (role) {
    case Qt::DisplayRole:
      return text();
    case Qt::ToolTipRole:
      return plainToolTip(text());
    case Qt::ForegroundRole:
      return themeColor(isAbsent || (runs_.size() > 1 && !setting.differs()) ? "muted" : "text");
    case Qt::BackgroundRole:
      if (run <= 0 || setting.values[run] == setting.values[0]) return {};
      return themeColor("warningWash");
    default:
      return {};
  }
}

QVariant SettingsDiffModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section > runs_.size()) return {};
  if (section == 0) return role == Qt::DisplayRole ? tr("Setting") : QVariant();
  const Column& run = runs_[section - 1];
  if (role == Qt::DisplayRole) return asOneLine(run.label);
  if (role == Qt::ToolTipRole) return plainToolTip(run.label);
  if (role != Qt::DecorationRole) return {};
  QPixmap swatch(10, 3);
  swatch.fill(overlaidColor(run.place));
  return swatch;
}

SettingsDiff::SettingsDiff(const OverlaidRuns* runs)
    : runs_(runs),
      showAll_(makeAction(this, tr("All settings"))),
      summary_(makeLabel({}, "muted")),
      table_(named(new QTableView, tr("Settings of the runs"))),
      empty_(new EmptyState("settings")) {
  setProperty("role", "card");
  showAll_->setCheckable(true);
  showAll_->setToolTip(tr("Show the settings that the runs share too"));
  table_->setModel(&model_);
  table_->setShowGrid(false);
  table_->setWordWrap(false);
  table_->setTabKeyNavigation(false);
  table_->setTextElideMode(Qt::ElideMiddle);
  table_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table_->verticalHeader()->hide();
  table_->verticalHeader()->setDefaultSectionSize(26);
  QHeaderView* header = table_->horizontalHeader();
  header->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  header->setHighlightSections(false);
  header->setMinimumSectionSize(140);
  QHBoxLayout* top =
      makeRow({makeLabel(tr("Settings"), "heading"), summary_, nullptr, makeButton(showAll_, "flat")});
  top->setContentsMargins(7, 0, 0, 0);
  QVBoxLayout* column = makeColumn({}, 4);
  column->addLayout(top);
  column->addWidget(table_, 1);
  column->addWidget(empty_, 1);
  column->setContentsMargins(5, 6, 5, 6);
  setLayout(column);

  connect(showAll_, &QAction::toggled, this, &SettingsDiff::present);
  connect(runs, &OverlaidRuns::attemptBegan, this, &SettingsDiff::reload);
  connect(runs, &OverlaidRuns::choiceChanged, this, [this] {
    settings_.reset();
    reload();
  });
}

void SettingsDiff::showEvent(QShowEvent* /*event*/) {
  reload();
}

void SettingsDiff::reload() {
  const int reading = ++readings_;
  if (!isVisible()) return;
  if (!settings_) presentNothing(tr("Reading the settings…"), {});
  inBackground(
      this, [folders = runs_->folders()] { return compare_configs(folders); },
      [this, reading](std::vector<ComparedSetting> settings) {
        if (reading != readings_) return;
        settings_ = std::move(settings);
        present();
      },
      [this, reading](const QString& message) {
        if (reading != readings_) return;
        settings_.reset();
        presentNothing(tr("The settings cannot be compared"), asSentence(message));
      });
}

void SettingsDiff::presentNothing(const QString& title, const QString& advice) {
  model_.present({}, {});
  summary_->clear();
  empty_->setText(title, advice);
  table_->hide();
  empty_->show();
}

void SettingsDiff::present() {
  if (!settings_) return;
  QList<SettingsDiffModel::Column> columns;
  for (const auto& run : runs_->chosen()) columns.push_back({run->label, run->place});
  const bool isAlone = columns.size() == 1;
  std::vector<ComparedSetting> shown = *settings_;
  const auto differing = std::ranges::count_if(shown, &ComparedSetting::differs);
  if (!isAlone && !showAll_->isChecked())
    std::erase_if(shown, [](const ComparedSetting& each) { return !each.differs(); });
  if (shown.empty())
    return presentNothing(tr("These runs have the same settings"), tr("All settings shows them."));

  model_.present(columns, std::move(shown));
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
  summary_->setText(isAlone ? tr("Check another run to see what differs")
                            : tr("%1 of %2 differ. Tinted values are not the first run's")
                                  .arg(differing)
                                  .arg(settings_->size()));
  empty_->hide();
  table_->show();
}

}  // namespace calotype::ui
