#include "ui/widgets/sidebar.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include "core/base/text.h"
#include "core/base/version.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

class RunDelegate : public QStyledItemDelegate {
 public:
  explicit RunDelegate(RunListModel* runs, QObject* parent) : QStyledItemDelegate(parent), runs_(runs) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {0, 2 * option.fontMetrics.height() + 30};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const RunStatus& run = runs_->statusAt(index.row());
    const QColor color = themeColor(stateColor(run));
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    paintBackground(painter, option);

    const QRect area = option.rect.adjusted(10, 8, -10, -10);
    const QString age = startedText(run);
    painter->setFont(smallFont());
    painter->setPen(themeColor("muted"));
    const QRect first(area.topLeft(), QSize(area.width(), option.fontMetrics.height()));
    const QRect second = first.translated(0, first.height() + 2);
    const int nameWidth = area.width() - painter->fontMetrics().horizontalAdvance(age) - 8;
    painter->drawText(first, Qt::AlignRight | Qt::AlignVCenter, age);
    painter->drawText(second, Qt::AlignRight | Qt::AlignVCenter, progressText(run));
    const int room = area.width() - painter->fontMetrics().horizontalAdvance(progressText(run)) - 8;
    const QString state = run.remote ? stateTitle(run) + " · " + hostsText(run) : stateTitle(run);
    painter->setPen(color);
    painter->drawText(second, Qt::AlignVCenter,
                      painter->fontMetrics().elidedText(state, Qt::ElideRight, room));
    painter->setFont(option.font);
    painter->setPen(themeColor("text"));
    painter->drawText(first, Qt::AlignVCenter | Qt::TextSingleLine,
                      option.fontMetrics.elidedText(toQt(run.name), Qt::ElideRight, nameWidth));

    QRectF bar(area.left(), area.bottom() - 2, area.width(), 3);
    painter->setPen(Qt::NoPen);
    painter->setBrush(themeColor("faint", 0.3));
    painter->drawRoundedRect(bar, 1.5, 1.5);
    bar.setWidth(bar.width() * progressShare(run));
    painter->setBrush(color);
    painter->drawRoundedRect(bar, 1.5, 1.5);
    painter->restore();
  }

 private:
  static void paintBackground(QPainter* painter, const QStyleOptionViewItem& option) {
    const bool isSelected = option.state.testFlag(QStyle::State_Selected);
    const bool hasKeyboard =
        option.state.testFlags(QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
    const bool isFilled = isSelected || option.state.testFlag(QStyle::State_MouseOver);
    painter->setPen(hasKeyboard ? QPen(themeColor("accent")) : QPen(Qt::NoPen));
    painter->setBrush(isFilled ? QBrush(themeColor(isSelected ? "accentWash" : "hover")) : QBrush());
    painter->drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -2.5), 6, 6);
  }

  /// Runs of one recipe share a name, so this is what tells them apart.
  static QString startedText(const RunStatus& run) {
    if (run.created <= 0) return {};
    const bool isToday = format_local_time(run.created, "%F") == format_local_time(unix_time(), "%F");
    return toQt(format_local_time(run.created, isToday ? "%H:%M" : "%e %b")).trimmed();
  }

  RunListModel* runs_;
};

}  // namespace

QString stateColor(const RunStatus& status) {
  if (!status.responsive || isOutOfReach(status)) return "warning";
  switch (status.state) {
    case RunState::Running:
      return "accent";
    case RunState::Finished:
      return "success";
    case RunState::Paused:
    case RunState::Lost:
      return "warning";
    case RunState::Failed:
      return "danger";
    case RunState::Queued:
    case RunState::Stopped:
      break;
  }
  return "muted";
}

Sidebar::Sidebar(RunListModel* runs)
    : runs_(runs),
      list_(named(new QListView, tr("Runs"))),
      empty_(new EmptyState("chart")),
      places_(makeColumn({}, 1)),
      minorPlaces_(makeRow({}, 2)),
      footer_(makeRow({makeLabel(tr("Version %1").arg(kVersion), "help"), nullptr})) {
  setProperty("role", "sidebar");
  setFixedWidth(216);
  QHBoxLayout* brand =
      makeRow({makeIconView(applicationIcon(), 26), makeLabel("Calotype", "title"), nullptr});
  brand->setContentsMargins(6, 0, 0, 8);
  footer_->setContentsMargins(10, 0, 0, 0);
  QLabel* caption = makeLabel(tr("RUNS"), "caption");
  caption->setContentsMargins(10, 10, 0, 2);
  empty_->setText(tr("No runs yet"), tr("Runs appear here, and carry on when you close the window."));

  list_->setProperty("role", "bare");
  // A view moves its selection off a row that goes, which would open the run beside it. So this comes first.
  connect(runs, &RunListModel::rowsAboutToBeRemoved, this, [this] { list_->selectionModel()->clear(); });
  list_->setModel(runs);
  list_->setItemDelegate(new RunDelegate(runs, this));
  list_->setUniformItemSizes(true);
  list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  list_->viewport()->setAttribute(Qt::WA_Hover);

  QVBoxLayout* column = makeColumn({}, 4);
  column->setContentsMargins(10, 12, 10, 8);
  column->addLayout(brand);
  column->addLayout(places_);
  column->addWidget(caption);
  column->addWidget(list_, 1);
  column->addWidget(empty_, 1);
  column->addLayout(minorPlaces_);
  column->addLayout(footer_);
  setLayout(column);
  empty_->hide();  // until it is known that there are none

  connect(runs, &RunListModel::refreshed, this, &Sidebar::showRuns);
  connect(list_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& chosen) {
            if (chosen.isEmpty()) return;
            const fs::path run = runs_->statusAt(chosen.front().top()).path;
            if (run != current_) emit runChosen(run);
          });
}

void Sidebar::addPlaces(const QList<QAction*>& actions) {
  if (places_->count() > 0) {
    places_->addSpacing(4);
    places_->addWidget(makeFrame("rule"));
    places_->addSpacing(4);
  }
  for (QAction* action : actions) places_->addWidget(makeButton(action, "place"));
}

void Sidebar::addMinorPlaces(const QList<QAction*>& actions) {
  for (QAction* action : actions) minorPlaces_->addWidget(makeButton(action, "place"));
}

void Sidebar::addFooterButton(QAction* action) {
  footer_->addWidget(makeIconButton(action));
}

void Sidebar::setCurrentRun(const fs::path& run) {
  current_ = run;
  const QModelIndex index = runs_->indexOf(run);
  if (!index.isValid()) {
    list_->clearSelection();
  } else if (!list_->selectionModel()->isSelected(index)) {
    list_->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
  }
}

void Sidebar::showRuns() {
  list_->setVisible(runs_->rowCount() > 0);
  empty_->setVisible(runs_->rowCount() == 0);
  setCurrentRun(current_);
}

}  // namespace calotype::ui
