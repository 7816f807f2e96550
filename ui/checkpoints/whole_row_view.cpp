#include "ui/checkpoints/whole_row_view.h"

#include <QHeaderView>
#include <QPainter>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

/// Qt's own header asks of every row whether it is selected, and draws its arrow over a right-aligned title.
class SortingHeader : public QHeaderView {
 public:
  SortingHeader() : QHeaderView(Qt::Horizontal) {}

  QSize sizeHint() const override { return {0, fontMetrics().height() + 13}; }

 protected:
  void paintSection(QPainter* painter, const QRect& rect, int section) const override {
    const bool isSorted = section == sortIndicatorSection();
    const int alignment = model()->headerData(section, Qt::Horizontal, Qt::TextAlignmentRole).toInt();
    const QString title = model()->headerData(section, Qt::Horizontal).toString();
    const QRect area = rect.adjusted(WholeRowView::kTextInset, 0, -WholeRowView::kTextInset, 0);
    painter->fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), themeColor("border"));
    painter->setFont(smallFont());
    painter->setPen(themeColor(isSorted ? "text" : "muted"));
    QRect written;
    painter->drawText(area, alignment, title, &written);
    if (!isSorted) return;
    const int left = (alignment & Qt::AlignRight) != 0 ? written.left() - 12 : written.right() + 3;
    themeIcon(sortIndicatorOrder() == Qt::AscendingOrder ? "chevron-up" : "chevron")
        .paint(painter, left, rect.center().y() - 4, 10, 10);
  }
};

}  // namespace

WholeRowView::WholeRowView(const QString& name, QAbstractItemModel* model, int rowHeight)
    : empty_(new EmptyState("save")) {
  setAccessibleName(name);
  setHorizontalHeader(new SortingHeader);
  setModel(model);
  setShowGrid(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setTabKeyNavigation(false);
  setVerticalScrollMode(ScrollPerPixel);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  verticalHeader()->hide();
  verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  verticalHeader()->setDefaultSectionSize(rowHeight);
  horizontalHeader()->setMinimumSectionSize(20);
  horizontalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  horizontalHeader()->setSectionsClickable(true);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  setSortingEnabled(true);
  viewport()->setLayout(makeColumn({empty_}));
  const auto showIfEmpty = [this, model] { empty_->setVisible(model->rowCount() == 0); };
  connect(model, &QAbstractItemModel::modelReset, this, showIfEmpty);
  connect(model, &QAbstractItemModel::rowsInserted, this, showIfEmpty);
  connect(model, &QAbstractItemModel::rowsRemoved, this, showIfEmpty);
}

void WholeRowView::setEmptyText(const QString& title, const QString& advice) {
  empty_->setText(title, advice);
}

void WholeRowView::paintCell(QPainter* painter, const QStyleOptionViewItem& option, const QString& text,
                             int alignment, const QString& color) {
  if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, themeColor("accentWash"));
  painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), themeColor("grid"));
  const QRect area = option.rect.adjusted(kTextInset, 0, -kTextInset, 0);
  painter->setPen(themeColor(color));
  painter->drawText(area, alignment | Qt::TextSingleLine,
                    painter->fontMetrics().elidedText(asOneLine(text), Qt::ElideRight, area.width()));
}

/// The keys move from row to row, never along one.
QModelIndex WholeRowView::moveCursor(CursorAction action, Qt::KeyboardModifiers keys) {
  if (action == MoveLeft || action == MoveRight) return currentIndex();
  return QTableView::moveCursor(action, action == MoveHome || action == MoveEnd ? Qt::ControlModifier : keys);
}

/// A bar shows which row the keyboard is on.
void WholeRowView::paintEvent(QPaintEvent* event) {
  QTableView::paintEvent(event);
  if (!hasFocus() || !currentIndex().isValid()) return;
  const int row = currentIndex().row();
  QPainter(viewport()).fillRect(0, rowViewportPosition(row), 2, rowHeight(row) - 1, themeColor("accent"));
}

void WholeRowView::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTableView::currentChanged(current, previous);
  viewport()->update();
}

}  // namespace calotype::ui
