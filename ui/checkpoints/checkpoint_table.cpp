#include "ui/checkpoints/checkpoint_table.h"

#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <algorithm>
#include <array>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kCheckpointRowHeight = 50;
constexpr int kTextInset = WholeRowView::kTextInset;
constexpr int kNarrowestRunColumn = 150;
constexpr std::array<int, CheckpointModel::ColumnCount> kCheckpointWidths = {28, 46, 0,  72, 72, 120,
                                                                             84, 72, 70, 76, 128};

class CheckpointDelegate : public QStyledItemDelegate {
 public:
  CheckpointDelegate(CheckpointModel* model, CheckpointThumbnails* thumbnails, QObject* parent)
      : QStyledItemDelegate(parent), model_(model), thumbnails_(thumbnails) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const CheckpointRow& row = model_->rowAt(index.row());
    const int column = index.column();
    const bool isBest = index.data(CheckpointModel::BestRole).toBool();
    const bool isAside = column == CheckpointModel::Size || column == CheckpointModel::Roles ||
                         column >= CheckpointModel::Where;
    QString text = (isBest ? "★ " : "") + index.data().toString();
    QString below = column == CheckpointModel::Run ? toQt(row.record->note) : QString();
    if (column == CheckpointModel::Roles) {
      below = text.section(", ", 1);
      text = text.section(", ", 0, 0);
    }
    const QString color = isBest                                                             ? "success"
                          : column == CheckpointModel::Roles && !row.record->problem.empty() ? "danger"
                          : index.data(CheckpointModel::UnlikeRole).toBool()                 ? "faint"
                          : isAside                                                          ? "muted"
                                                                                             : "text";
    painter->save();
    QFont font = option.font;
    font.setBold(isBest);
    painter->setFont(font);
    WholeRowView::paintCell(painter, option, below.isEmpty() ? text : QString(),
                            index.data(Qt::TextAlignmentRole).toInt(), color);
    if (!below.isEmpty()) paintTwoLines(painter, option.rect, text, below);
    if (column == CheckpointModel::Picture) paintThumbnail(painter, option.rect, row);
    if (column == CheckpointModel::Pin) {
      const bool isPinned = row.record->is_pinned;
      if (isPinned || option.state.testFlag(QStyle::State_MouseOver))
        (isPinned ? pinned_ : unpinned_)
            .paint(painter, QRect(option.rect.center() - QPoint(7, 8), QSize(16, 16)));
    }
    painter->restore();
  }

 private:
  static void paintTwoLines(QPainter* painter, const QRect& cell, const QString& upper,
                            const QString& lower) {
    const auto line = [&](const QString& text, int top, Qt::Alignment side) {
      const QRect area(cell.left() + kTextInset, top, cell.width() - 2 * kTextInset, cell.height() / 2);
      painter->drawText(area, static_cast<int>(side.toInt()) | Qt::TextSingleLine,
                        painter->fontMetrics().elidedText(asOneLine(text), Qt::ElideRight, area.width()));
    };
    line(upper, cell.top(), Qt::AlignBottom);
    painter->setFont(smallFont());
    painter->setPen(themeColor("muted"));
    line(lower, cell.center().y() + 2, Qt::AlignTop);
  }

  void paintThumbnail(QPainter* painter, const QRect& cell, const CheckpointRow& row) const {
    const int side = cell.height() - 8;
    const QRect square(cell.left() + 2, cell.top() + 4, side, side - 1);
    const fs::path file = thumbnail_of(RunFolder(row.run->status.path), *row.record);
    const QImage picture = file.empty() ? QImage() : thumbnails_->find(toQt(file), toQt(row.record->id));
    if (picture.isNull()) return painter->fillRect(square, themeColor("faint", 0.15));
    QRect target({}, picture.size().scaled(square.size(), Qt::KeepAspectRatio));
    target.moveCenter(square.center());
    painter->setRenderHint(QPainter::SmoothPixmapTransform);
    painter->drawImage(target, picture);
  }

  CheckpointModel* model_;
  CheckpointThumbnails* thumbnails_;
  QIcon pinned_ = themeIcon("checkpoint-pin", "accent");
  QIcon unpinned_ = themeIcon("checkpoint-pin", "faint");
};

}  // namespace

CheckpointTable::CheckpointTable(CheckpointModel* model)
    : WholeRowView(tr("Checkpoint list"), model, kCheckpointRowHeight), model_(model) {
  setSelectionMode(ExtendedSelection);
  setItemDelegate(new CheckpointDelegate(model, &thumbnails_, this));
  viewport()->setAttribute(Qt::WA_Hover);
  horizontalHeader()->setSectionResizeMode(CheckpointModel::Run, QHeaderView::Stretch);

  connect(&thumbnails_, &CheckpointThumbnails::loaded, this, [this] {
    viewport()->update(columnViewportPosition(CheckpointModel::Picture), 0,
                       columnWidth(CheckpointModel::Picture), height());
  });
  connect(model, &CheckpointModel::modelAboutToBeReset, this, &CheckpointTable::notePlace);
  connect(model, &CheckpointModel::modelReset, this, &CheckpointTable::returnToPlace);
  connect(model, &CheckpointModel::arranged, this, [this] {
    hasHosts_ = std::ranges::any_of(model_->allRows(),
                                    [](const CheckpointRow& row) { return row.record->is_on_host; });
    fitColumns();
    emit choiceChanged();
  });
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &CheckpointTable::choiceChanged);
  connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
    if (index.column() == CheckpointModel::Pin) emit pinClicked(model_->rowAt(index.row()));
  });
}

std::vector<int> CheckpointTable::chosenNumbers() const {
  std::vector<int> numbers;
  for (const QItemSelectionRange& range : selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) numbers.push_back(row);
  }
  std::sort(numbers.data(), numbers.data() + numbers.size());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

CheckpointRows CheckpointTable::chosenRows() const {
  const std::vector<int> numbers = chosenNumbers();
  CheckpointRows rows;
  rows.reserve(numbers.size());
  for (const int row : numbers) rows.push_back(model_->rowAt(row));
  return rows;
}

const CheckpointRow* CheckpointTable::leadingRow() const {
  if (selectionModel()->isSelected(currentIndex())) return &model_->rowAt(currentIndex().row());
  const std::vector<int> numbers = chosenNumbers();
  return numbers.empty() ? nullptr : &model_->rowAt(numbers.front());
}

bool CheckpointTable::choose(const QString& path) {
  for (int row = 0; row < model_->rowCount(); ++row) {
    if (model_->rowAt(row).path != path) continue;
    selectionModel()->setCurrentIndex(model_->index(row, CheckpointModel::Run),
                                      QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    return true;
  }
  return false;
}

void CheckpointTable::notePlace() {
  place_ = {.currentRow = currentIndex().row(), .topRow = rowAt(0), .scrolled = verticalScrollBar()->value()};
  for (const int row : chosenNumbers()) place_.chosen.insert(model_->rowAt(row).path);
  if (place_.currentRow >= 0) place_.current = model_->rowAt(place_.currentRow).path;
  if (place_.topRow >= 0 && place_.scrolled > 0) place_.top = model_->rowAt(place_.topRow).path;
}

void CheckpointTable::returnToPlace() {
  QItemSelection selection;
  const int rows = model_->rowCount();
  int current = std::min(place_.currentRow, rows - 1);
  int top = place_.topRow;
  for (int row = 0, first = 0; row <= rows; ++row) {
    const QString path = row < rows ? model_->rowAt(row).path : QString("/");
    if (path == place_.current) current = row;
    if (path == place_.top) top = row;
    if (place_.chosen.contains(path)) continue;
    if (first < row)
      selection.select(model_->index(first, 0), model_->index(row - 1, CheckpointModel::ColumnCount - 1));
    first = row + 1;
  }
  selectionModel()->setCurrentIndex(model_->index(current, CheckpointModel::Run),
                                    QItemSelectionModel::NoUpdate);
  selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
  updateGeometries();
  verticalScrollBar()->setValue(place_.scrolled + (top - place_.topRow) * kCheckpointRowHeight);
}

/// The detail pane has whatever a narrow table leaves out.
void CheckpointTable::fitColumns() {
  const auto widthOf = [&](int column) {
    return kCheckpointWidths.at(column) * std::max(fontMetrics().height(), 16) / 16;
  };
  std::array<bool, CheckpointModel::ColumnCount> isHidden{};
  isHidden[CheckpointModel::Where] = !hasHosts_;
  int spare = width() - verticalScrollBar()->sizeHint().width() - kNarrowestRunColumn;
  for (int column = 0; column < CheckpointModel::ColumnCount; ++column)
    spare -= isHidden.at(column) ? 0 : widthOf(column);
  for (const int column :
       {CheckpointModel::Saved, CheckpointModel::Kernel, CheckpointModel::Roles, CheckpointModel::Size}) {
    if (spare >= 0) break;
    isHidden.at(column) = true;
    spare += widthOf(column);
  }
  for (int column = 0; column < CheckpointModel::ColumnCount; ++column) {
    setColumnHidden(column, isHidden.at(column));
    if (column != CheckpointModel::Run)
      setColumnWidth(column,
                     widthOf(column) + (column == CheckpointModel::Roles ? std::max(spare, 0) / 2 : 0));
  }
}

void CheckpointTable::resizeEvent(QResizeEvent* event) {
  WholeRowView::resizeEvent(event);
  fitColumns();
}

}  // namespace calotype::ui
