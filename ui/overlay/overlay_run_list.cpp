#include "ui/overlay/overlay_run_list.h"

#include <QKeyEvent>
#include <QListView>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>

#include "ui/models/qt_text.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

void toggleRow(QAbstractItemModel* model, const QModelIndex& index) {
  const bool isChecked = index.data(Qt::CheckStateRole).toInt() == Qt::Checked;
  model->setData(index, isChecked ? Qt::Unchecked : Qt::Checked, Qt::CheckStateRole);
}

/// A check box in the run's colour, its name, and how it is doing.
class OverlaidRunDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {100, option.fontMetrics.height() + QFontMetrics(smallFont()).height() + 10};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(option.state.testFlag(QStyle::State_HasFocus) ? QPen(themeColor("accent")) : Qt::NoPen);
    painter->setBrush(option.state.testFlag(QStyle::State_MouseOver) ? QBrush(themeColor("hover"))
                                                                     : Qt::NoBrush);
    painter->drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);

    const QVariant place = index.data(OverlaidRuns::kPlaceRole);
    const QRect box(option.rect.left() + 7, option.rect.center().y() - 7, 16, 16);
    painter->setPen(place.isValid() ? overlaidColor(place.toInt()) : themeColor("faint"));
    painter->setBrush(place.isValid() ? overlaidColor(place.toInt()) : themeColor("field"));
    painter->drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
    if (place.isValid()) {
      const QPointF tick[] = {box.topLeft() + QPointF(4, 8.5), box.topLeft() + QPointF(7, 11.3),
                              box.topLeft() + QPointF(12, 5)};
      painter->setPen(QPen(themeColor("surface"), 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
      painter->drawPolyline(tick, 3);
    }

    const QRect area = option.rect.adjusted(31, 5, -4, -5);
    const auto write = [&](int role, const QFont& font, const char* color, Qt::AlignmentFlag side) {
      painter->setFont(font);
      painter->setPen(themeColor(color));
      painter->drawText(area, side,
                        QFontMetrics(font).elidedText(asOneLine(index.data(role).toString()), Qt::ElideRight,
                                                      area.width()));
    };
    write(Qt::DisplayRole, option.font, "text", Qt::AlignTop);
    write(OverlaidRuns::kDetailsRole, smallFont(), "muted", Qt::AlignBottom);
    painter->restore();
  }

 protected:
  bool editorEvent(QEvent* event, QAbstractItemModel* model, const QStyleOptionViewItem& /*option*/,
                   const QModelIndex& index) override {
    const bool toggles =
        (event->type() == QEvent::MouseButtonRelease &&
         static_cast<QMouseEvent*>(event)->button() == Qt::LeftButton) ||
        (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Space);
    if (toggles) toggleRow(model, index);
    return toggles;
  }
};

}  // namespace

QColor overlaidColor(int place) {
  return themeColor(seriesColor(place));
}

OverlayRunList::OverlayRunList(OverlaidRuns* runs) {
  setProperty("role", "card");
  auto* found = new QSortFilterProxyModel(this);
  found->setSourceModel(runs);
  found->setFilterRole(OverlaidRuns::kSearchRole);
  found->setFilterCaseSensitivity(Qt::CaseInsensitive);
  auto* list = named(new QListView, tr("Runs to put side by side"));
  list->setProperty("role", "bare");
  list->setModel(found);
  list->setItemDelegate(new OverlaidRunDelegate(list));
  list->setUniformItemSizes(true);
  list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list->viewport()->setAttribute(Qt::WA_Hover);
  QLineEdit* search = makeLineEdit(tr("Find a run"), tr("Find a run"));
  QToolButton* clear = makeIconButton(tr("Uncheck all runs"), themeIcon("close"));
  QLabel* none = makeParagraph({}, "help");
  none->setAlignment(Qt::AlignCenter);
  QVBoxLayout* column = makeColumn({none}, 6);
  column->insertLayout(0, makeRow({search, clear}, 4));
  column->addWidget(list, 1);
  column->setContentsMargins(6, 6, 6, 6);
  setLayout(column);
  setMinimumWidth(170);
  setTabOrder(search, clear);
  setTabOrder(clear, list);

  QAction* check = makeAction(list, tr("Check the run"), {}, Qt::Key_Return);
  check->setShortcutContext(Qt::WidgetShortcut);
  connect(check, &QAction::triggered, this, [found, list] { toggleRow(found, list->currentIndex()); });
  connect(makeAction(this, tr("Find a run"), {}, QKeySequence::Find), &QAction::triggered, search,
          qOverload<>(&QWidget::setFocus));
  connect(search, &QLineEdit::textChanged, found, &QSortFilterProxyModel::setFilterFixedString);
  connect(clear, &QToolButton::clicked, runs, &OverlaidRuns::clear);
  const auto refresh = [=] {
    none->setText(runs->rowCount() == 0 ? tr("No runs yet") : tr("No run has that name"));
    none->setVisible(found->rowCount() == 0);
    clear->setEnabled(!runs->chosen().empty());
  };
  connect(found, &QAbstractItemModel::rowsInserted, this, refresh);
  connect(found, &QAbstractItemModel::rowsRemoved, this, refresh);
  connect(runs, &OverlaidRuns::choiceChanged, this, refresh);
  refresh();
}

}  // namespace calotype::ui
